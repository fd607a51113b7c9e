# The threads that help a call, and sleep between calls.
#
# OpenMP's threads spin between one parallel loop and the next, and only the environment, which the
# whole process shares, can stop that. So ours never leave their loop: each turn of one endless
# `prange` is a helper, which waits on a condition for work. Callers stay outside OpenMP.

from cpython.pythread cimport PyThread_start_new_thread
from cpython.time cimport monotonic
from cython.parallel cimport prange
from libc.stdint cimport intptr_t
from posix.time cimport CLOCK_REALTIME, clock_gettime, timespec


cdef extern from "<pthread.h>" nogil:
    ctypedef struct pthread_mutex_t:
        pass

    ctypedef struct pthread_cond_t:
        pass

    int pthread_mutex_init(pthread_mutex_t* mutex, void* options)
    int pthread_mutex_lock(pthread_mutex_t* mutex)
    int pthread_mutex_unlock(pthread_mutex_t* mutex)
    int pthread_cond_init(pthread_cond_t* condition, void* options)
    int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex)
    int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, timespec* until)
    int pthread_cond_signal(pthread_cond_t* condition)
    int pthread_cond_broadcast(pthread_cond_t* condition)
    int sched_yield()


cdef extern from * nogil:
    """
    #define add_to_count(count, amount) __atomic_fetch_add(count, amount, __ATOMIC_ACQ_REL)
    #define read_count(count) __atomic_load_n(count, __ATOMIC_ACQUIRE)
    """
    Py_ssize_t add_to_count(Py_ssize_t* count, Py_ssize_t amount)  # returns what it was
    Py_ssize_t read_count(Py_ssize_t* count)


cdef struct Request:  # a call's, for helpers
    Work* work
    Py_ssize_t vacancies, helping
    Request* next


MOST_THREADS = 1024  # OpenMP ends the process if it cannot start a thread

# Sleeping and waking take about this long, so a thread first offers its core to others instead.
cdef double LINGER_SECONDS = 50e-6

cdef Py_ssize_t hired = 0, wanted = 0  # helpers; the GIL guards these
cdef pthread_mutex_t lock  # and this the rest
cdef pthread_cond_t posted, finished
cdef Request* requests = NULL
cdef Py_ssize_t vacancies = 0  # in all of them

pthread_mutex_init(&lock, NULL)
pthread_cond_init(&posted, NULL)
pthread_cond_init(&finished, NULL)


cdef void linger(Py_ssize_t* count, bint until_zero) noexcept nogil:
    cdef double until = monotonic() + LINGER_SECONDS
    while (read_count(count) == 0) != until_zero and monotonic() < until:
        sched_yield()


cdef void help_for_ever() noexcept nogil:
    cdef Request* request
    cdef Py_ssize_t member
    while True:
        linger(&vacancies, until_zero=False)
        pthread_mutex_lock(&lock)
        while not vacancies:
            pthread_cond_wait(&posted, &lock)
        request = requests
        while not request.vacancies:
            request = request.next
        member = request.vacancies
        request.vacancies -= 1
        add_to_count(&vacancies, -1)
        add_to_count(&request.helping, 1)
        pthread_mutex_unlock(&lock)

        take_share(request.work, member)

        pthread_mutex_lock(&lock)
        if add_to_count(&request.helping, -1) == 1:  # after which the request may be gone
            pthread_cond_broadcast(&finished)
        pthread_mutex_unlock(&lock)


cdef void start_helpers(void* how_many) noexcept nogil:
    cdef int _helper, count = <intptr_t>how_many
    for _helper in prange(count, num_threads=count, schedule="static", chunksize=1):
        help_for_ever()


cdef void post(Request* request) noexcept nogil:
    global requests
    cdef Py_ssize_t _vacancy, count = request.vacancies
    pthread_mutex_lock(&lock)
    request.next, requests = requests, request
    add_to_count(&vacancies, count)
    pthread_mutex_unlock(&lock)
    for _vacancy in range(count):
        pthread_cond_signal(&posted)


cdef void withdraw(Request* request) noexcept nogil:
    """On a busy machine some helpers never came, and nobody should wait for those."""
    cdef Request** link = &requests
    pthread_mutex_lock(&lock)
    while link[0] != request:
        link = &link[0].next
    link[0] = request.next
    add_to_count(&vacancies, -request.vacancies)
    pthread_mutex_unlock(&lock)


cdef void wait_for_helpers(Request* request, Watch watch) noexcept nogil:
    """Only the calling thread sees signals, so it wakes now and then to look."""
    cdef timespec until
    linger(&request.helping, until_zero=True)
    while read_count(&request.helping):
        watch.look()
        clock_gettime(CLOCK_REALTIME, &until)
        until.tv_sec += (until.tv_nsec + 20_000_000) // 1_000_000_000
        until.tv_nsec = (until.tv_nsec + 20_000_000) % 1_000_000_000
        pthread_mutex_lock(&lock)
        if request.helping:
            pthread_cond_timedwait(&finished, &lock, &until)
        pthread_mutex_unlock(&lock)


cdef void work_with_helpers(Work* work, Watch watch):
    """Member 0 is the calling thread, which does whatever the others leave."""
    global hired, wanted
    cdef Request request = Request(work, vacancies=work.threads - 1, helping=0, next=NULL)
    wanted += work.threads - 1
    cdef intptr_t missing = min(wanted, <Py_ssize_t>MOST_THREADS) - hired
    if missing > 0 and <long>PyThread_start_new_thread(start_helpers, <void*>missing) != -1:
        hired += missing
    with nogil:
        post(&request)
        take_share(work, 0)
        withdraw(&request)
        wait_for_helpers(&request, watch)
    wanted -= work.threads - 1
