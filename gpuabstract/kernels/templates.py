"""The Python that is written for each kernel. launcher.py supplies the names that it uses."""

from collections.abc import Sequence

from gpuabstract.kernels.limits import Limits
from gpuabstract.kernels.packing import Packing, indented

# The local variables hold the leases against a close on another thread. The deque of blocks is the only lock.
# `pack` refuses a size that is negative or no integer, so None there stands for any that needs a closer look.
_LAUNCH = """
def make(module):
  def launch(stream, grid, block, {parameters}/, *surplus, shared=0):
    "Queue the kernel. The arguments are converted and checked by its signature."
    try:
        calls = stream.calls
        key = calls.key
    except AttributeError:
        calls_of(stream)
        raise
    lease, uses = module.lease, None
    if key not in lease.streams or (barred and is_barred()):
        uses = launcher.begin(stream, calls, module, lease)
    if surplus or {last} is missing:
        launcher.refuse_count({names}*surplus)
    try:{grid}{block}
        if shared and shared > {shared}:
            gx = None
    except Exception:
        gx = gy = gz = bx = by = bz = None{body}
    try:
        taken = take()
    except IndexError:
        taken = launcher.new_block()
    try:
        pack(taken.memory, 0, {values}gx, gy, gz, bx, by, bz, shared, calls.handle)
    except refusals:
        gx, gy, gz, bx, by, bz, shared = launcher.check(grid, block, shared){conversions}
        pack(taken.memory, 0, {values}gx, gy, gz, bx, by, bz, shared, calls.handle)
        if not (gx or uses):
            return give_back(taken)
    if uses:
        return launcher.submit(calls, taken, uses, gx, itself())
    if status := taken.call():
        launcher.recover(taken.call, status)
    give_back(taken)
  itself = ref(launch)
  return launch
"""
_AXES = """
        if type({sizes}) is int:
            {p}x = {sizes} if {sizes} and {sizes} <= {most} else None
            {p}y = {p}z = 1
        else:
            match {sizes}:
                case {p}x, {p}y:
                    {p}z = 1
                    if not ({two}):
                        {p}x = None
                case {p}x, {p}y, {p}z:
                    if not ({three}):
                        {p}x = None
                case ({p}x,) | {p}x:
                    {p}y = {p}z = 1
                    if not ({one}):
                        {p}x = None"""
_BOUND = """
def bound():
    calls = stream.calls
    key = calls.key
    if {tests} and not (barred and is_barred()):
        if status := call():
            recover(call, status)
    else:
        otherwise()
"""


def launch_source(packing: Packing, limits: Limits) -> str:
    # Python compares integers below 2**30 fastest. `check` takes the larger ones.
    axes = zip(limits.grid, limits.block, strict=True)
    grid = [min(most, limits.threads_per_axis // threads, (1 << 30) - 1) for most, threads in axes]
    return _LAUNCH.format(
        parameters="".join(f"a{n}=missing, " for n in range(packing.count)),
        names="".join(f"a{n}, " for n in range(packing.count)),
        last=f"a{packing.count - 1}" if packing.count else "stream",
        grid=_axes("grid", grid),
        block=_axes("block", limits.block, limits.threads),
        shared=limits.shared,
        body=indented(packing.body, 1),
        values=packing.values,
        conversions=indented(packing.conversions, 2),
    )


def bound_source(holders: int) -> str:
    return _BOUND.format(
        tests=" and ".join(f"key in (l{n} := holder{n}.lease).streams" for n in range(holders))
    )


def _axes(sizes: str, limits: Sequence[int], product: int = 0) -> str:
    """Source that splits a grid or a block into three sizes."""
    names = [sizes[0] + axis for axis in "xyz"]

    def test(*axes: str) -> str:
        bounds = [f"{axis} <= {most}" for axis, most in zip(axes, limits, strict=False) if most != product]
        # Divided, since a product of numpy's small integers would wrap round.
        in_all = [" // ".join([f"{axes[-1]} <= {product}", *axes[:-1]])] if product else []
        return " and ".join([*axes, *bounds, *in_all])

    one, two, three = (test(*names[:rank]) for rank in (1, 2, 3))
    return _AXES.format(sizes=sizes, p=sizes[0], most=limits[0], one=one, two=two, three=three)
