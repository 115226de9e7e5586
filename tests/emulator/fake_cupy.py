"""A stand-in for CuPy that offers only what CuPy 13 does, and refuses to move images to the host.

Its arrays wrap NumPy arrays. `empty` takes fenced and poisoned memory from the emulator.
"""

import contextlib
import ctypes
import math
import operator
import time
import types
import weakref

import numpy as np

from emulator.build import controls

FUNCTIONS = """arange arctan2 bincount broadcast_to clip concatenate cumsum exp eye floor frexp full
indices isfinite lexsort log2 may_share_memory moveaxis nan_to_num nansum nonzero ones ones_like
pad percentile repeat rint searchsorted sign sort sqrt stack unique unravel_index where zeros
zeros_like""".split()  # noqa: SIM905
METHODS = """all any argmax argmin astype copy max min ravel reshape round std sum swapaxes
transpose view""".split()  # noqa: SIM905
inf, nan = np.inf, np.nan

#: What the tests watch: how often a number was read back, and the current stream and device.
state = types.SimpleNamespace(reads=0, stream=0, device=0, awaited=[])


class ndarray:
    __array_ufunc__ = None

    def __init__(self, host):
        self._host, self.device = np.asarray(host), types.SimpleNamespace(id=state.device)

    shape = property(lambda self: self._host.shape)
    strides = property(lambda self: self._host.strides)
    ndim = property(lambda self: self._host.ndim)
    size = property(lambda self: self._host.size)
    dtype = property(lambda self: self._host.dtype)
    T = property(lambda self: ndarray(self._host.T))

    @property
    def __cuda_array_interface__(self):
        return {**self._host.__array_interface__, "stream": state.stream or 1}

    def __dlpack_device__(self):
        return 2, self.device.id

    def __getattr__(self, name):
        if name not in METHODS:
            raise AttributeError(name)
        return _on_device(getattr(self._host, name))

    def __array__(self, *args, **options):
        raise TypeError("an array was moved to the host")

    def __array_function__(self, function, kinds, args, options):
        return self.shape if function is np.shape else NotImplemented

    def __len__(self):
        return len(self._host)

    def __getitem__(self, index):
        index = _host_index(index)
        if (
            isinstance(index, tuple)
            and sum(getattr(i, "dtype", None) == np.bool_ for i in index) > 1
        ):
            raise IndexError("CuPy takes one boolean array in an index")
        return ndarray(self._host[index])

    def __setitem__(self, index, value):
        self._host[_host_index(index)] = _unwrap(value)

    def _read(self, most):
        assert self.size <= most, "an array was moved to the host"
        state.reads += 1
        return self._host

    def __bool__(self):
        return bool(self._read(1))

    def __int__(self):
        return int(self._read(1))

    def __float__(self):
        return float(self._read(1))

    def tolist(self):
        return self._read(1024).tolist()  # a table of boxes or ranges

    def get(self):
        return self._read(math.inf).copy()


def _unwrap(value):
    if isinstance(value, np.ndarray):
        raise TypeError("CuPy does not mix with NumPy arrays")
    if isinstance(value, list | tuple):
        return type(value)(map(_unwrap, value))
    return value._host if isinstance(value, ndarray) else value


def _host_index(index):
    if isinstance(index, slice):
        return slice(
            *(
                None if i is None else operator.index(i)
                for i in (index.start, index.stop, index.step)
            )
        )
    return tuple(map(_host_index, index)) if isinstance(index, tuple) else _unwrap(index)


def _wrap(value):
    if isinstance(value, tuple):
        return tuple(map(_wrap, value))
    return ndarray(value) if isinstance(value, np.ndarray | np.generic) else value


def _on_device(function):
    return lambda *args, **options: _wrap(
        function(*_unwrap(args), **{k: _unwrap(v) for k, v in options.items()})
    )


_BINARY = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift".split()  # noqa: SIM905
for _name in [
    *(side + op for op in _BINARY for side in ("", "r", "i")),
    "neg",
    "abs",
    "invert",
    "eq",
    "ne",
    "lt",
    "le",
    "gt",
    "ge",
]:
    setattr(ndarray, f"__{_name}__", _on_device(getattr(np.ndarray, f"__{_name}__")))

globals().update({name: _on_device(getattr(np, name)) for name in FUNCTIONS})
add, minimum, maximum = map(_on_device, (np.add, np.minimum, np.maximum))


def _update_at(ufunc):
    def at(target, indices, values):
        assert target.dtype.name in ("int32", "uint32", "uint64", "float32", "float64")
        ufunc.at(*_unwrap((target, indices, values)))

    return at


minimum.at, maximum.at = _update_at(np.minimum), _update_at(np.maximum)


def repeat(array, repeats, axis):
    return ndarray(np.repeat(array._host, operator.index(repeats), axis))


def lexsort(keys):
    return ndarray(np.lexsort(keys._host))  # one array, not a sequence


def empty(shape, dtype=float):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    address = controls().emulator_allocate(size)
    memory = (ctypes.c_ubyte * size).from_address(address)
    weakref.finalize(memory, controls().emulator_release, address)
    return ndarray(np.frombuffer(memory, np.uint8).view(dtype).reshape(shape))


def asarray(source, dtype=None):
    if isinstance(source, ndarray):
        return source.astype(dtype or source.dtype, copy=False)
    if hasattr(source, "__cuda_array_interface__"):
        interface = source.__cuda_array_interface__
        state.awaited.append(interface["stream"])
        return ndarray(types.SimpleNamespace(__array_interface__=interface, owner=source))
    host = np.asarray(source, dtype)
    copy = empty(host.shape, host.dtype)
    copy._host[...] = host
    return copy


def array(source, dtype, order):
    return asarray(source, dtype).copy(order=order)


def from_dlpack(source):
    return ndarray(np.from_dlpack(source))


@contextlib.contextmanager
def _using(**settings):
    before = {name: getattr(state, name) for name in settings}
    vars(state).update(settings)
    try:
        yield
    finally:
        vars(state).update(before)


class _Event:
    def record(self):
        self.time = time.perf_counter()

    def synchronize(self):
        pass


cuda = types.SimpleNamespace(
    Event=_Event,
    get_elapsed_time=lambda start, end: 1000 * (end.time - start.time),
    Device=lambda index: _using(device=index),
    ExternalStream=lambda handle, device=-1: _using(stream=handle),
    get_current_stream=lambda: types.SimpleNamespace(ptr=state.stream),
    runtime=types.SimpleNamespace(
        getDeviceCount=lambda: 1,
        getDevice=lambda: state.device,
        pointerGetAttributes=lambda address: types.SimpleNamespace(device=0),
    ),
)
