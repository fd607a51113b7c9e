# Integers that threads share without a lock. All threads see these operations in the same order.

cdef extern from * nogil:
    """
    #define atomic_read(count) __atomic_load_n(count, __ATOMIC_SEQ_CST)
    #define atomic_write(count, value) __atomic_store_n(count, value, __ATOMIC_SEQ_CST)
    #define atomic_add(count, amount) __atomic_add_fetch(count, amount, __ATOMIC_SEQ_CST)
    """
    Py_ssize_t atomic_read(Py_ssize_t* count)
    void atomic_write(Py_ssize_t* count, Py_ssize_t value)
    Py_ssize_t atomic_add(Py_ssize_t* count, Py_ssize_t amount)  # returns the sum
