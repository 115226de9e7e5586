"""Work for the threads of a Dask cluster in this process."""

#: A `threading.Barrier`, which the test sets.
MEETING = None


def meet(number):
    MEETING.wait()
    return number
