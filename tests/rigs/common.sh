# What every rig's set-up shares. Sourced by bash; defines RIGS, CHECKOUT, RIG_HOME and helpers.

RIGS=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
CHECKOUT=$(cd "$RIGS/../.." && pwd)
RIG_HOME=${RIG_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/gpuabstract-rigs}
mkdir -p "$RIG_HOME"
unset PYTHONDONTWRITEBYTECODE  # the tests start hundreds of interpreters

# The exit status for "this machine cannot provide the rig", which `make test` tells from a failure.
UNAVAILABLE=77

unavailable() {
    echo "rig unavailable: $*" >&2
    exit $UNAVAILABLE
}

# digest FILE...: a short hash of the files, to name what is built from them.
digest() {
    cat "$@" | sha256sum | cut -c1-12
}

# once FOLDER COMMAND...: fill FOLDER by running COMMAND, unless an earlier run finished doing so.
once() {
    local folder=$1
    shift
    [ -e "$folder/.complete" ] && return
    (
        flock 9
        [ -e "$folder/.complete" ] && exit
        echo "setting up $folder" >&2
        rm -rf "$folder"
        "$@" >&2 </dev/null
        touch "$folder/.complete"
    ) 9>"$folder.lock"
}

# conda_packages FOLDER SPEC...
conda_packages() {
    local folder=$1
    shift
    command -v micromamba >/dev/null || unavailable "micromamba is needed to install $*"
    micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" ||
        unavailable "could not install $* from conda-forge"
}

# debian_packages NAME...: install those that are missing.
debian_packages() {
    local name missing=() sudo=()
    for name in "$@"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null)" = installed ] || missing+=("$name")
    done
    [ ${#missing[@]} -eq 0 ] && return
    [ "$(id -u)" -eq 0 ] || sudo=(sudo --non-interactive)
    {
        "${sudo[@]}" apt-get update -qq || true
        "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends \
            -o DPkg::Lock::Timeout=300 "${missing[@]}"
    } >&2 </dev/null || unavailable "could not install the Debian packages ${missing[*]}"
}

# from_debian FOLDER SUITES APT-ARGUMENT...: unpack packages of other Debian suites, installing nothing.
from_debian() {
    local folder=$1 suites=$2 apt=$1/apt mirror suite package
    shift 2
    mkdir -p "$apt/lists/partial" "$apt/archives/partial"
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 '/debian/$') || return
    for suite in $suites; do
        echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
    done >"$apt/sources.list"
    : >"$apt/status"
    local options=(
        -qq -o "Dir::Etc::SourceList=$apt/sources.list" -o Dir::Etc::SourceParts=/dev/null
        -o "Dir::State::Lists=$apt/lists" -o "Dir::State::Status=$apt/status" -o "Dir::Cache=$apt"
        -o "APT::Sandbox::User=$(id -un)"
    )
    apt-get "${options[@]}" update --error-on=any || return
    (cd "$apt/archives" && apt-get "${options[@]}" "$@") || return
    for package in "$apt"/archives/*.deb; do
        dpkg-deb --extract "$package" "$folder" || return
    done
    rm -rf "$apt"
}

# wheels FOLDER REQUIREMENT...: unpack wheels, without their dependencies.
wheels() {
    local folder=$1
    shift
    python3 -m pip install --quiet --no-deps --no-compile --only-binary :all: --target "$folder" "$@" ||
        unavailable "could not install $*"
}

create_venv() {
    "${PYTHON:-python3}" -m venv "$1"
    "$1/bin/python" -m pip install --quiet --editable "$CHECKOUT[dev]"
}

# Put first on PATH a virtual environment with this checkout and the development tools, for $PYTHON.
use_venv() {
    local venv
    venv=$RIG_HOME/venv-$(digest "$CHECKOUT/pyproject.toml" <(echo "$CHECKOUT ${PYTHON:-}"))
    once "$venv" create_venv "$venv"
    export VIRTUAL_ENV=$venv PATH=$venv/bin:$PATH
}

# An environment in which the caller installed gpuabstract is theirs to keep.
use_venv_unless_installed() {
    python3 -I -c 'import importlib.util as u; exit(not u.find_spec("gpuabstract"))' || use_venv
}

# The compilers and headers of the oldest and the newest CUDA that is supported. None of it needs a GPU.
use_nvrtc() {
    export RIG_CUDA_12=$RIG_HOME/cuda-12.0 RIG_CUDA_13=$RIG_HOME/cuda-13.0-tools
    once "$RIG_CUDA_12" wheels "$RIG_CUDA_12" nvidia-cuda-{nvrtc,runtime}-cu12==12.0.\*
    once "$RIG_CUDA_13" wheels "$RIG_CUDA_13" nvidia-{cuda-{nvrtc,runtime,cccl,nvcc,crt},nvvm}==13.0.\* \
        nvidia-curand==10.4.0.\*
    export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$RIG_CUDA_13:$RIG_CUDA_12
}
