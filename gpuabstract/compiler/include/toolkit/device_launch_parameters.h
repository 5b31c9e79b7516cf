// The prelude has declared what kernels need from this header.
