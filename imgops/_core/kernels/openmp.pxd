# The calls to OpenMP's runtime, with stand-ins for a build that has none.

cdef extern from * nogil:
    """
    #ifdef _OPENMP
    #include <omp.h>
    #define WITH_OPENMP 1
    #else
    #define WITH_OPENMP 0
    static int omp_get_max_threads(void) { return 1; }
    static int omp_get_num_threads(void) { return 1; }
    #endif

    /* For forks. LLVM's runtime has hooks of its own, and GCC's lacks this before version 9. */
    #if defined(_OPENMP) && defined(__ELF__) && !defined(__clang__) && __GNUC__ >= 9
    #pragma weak omp_pause_resource_all
    static void pause_openmp(void) {
        if (omp_pause_resource_all) omp_pause_resource_all(omp_pause_soft);
    }
    #else
    static void pause_openmp(void) {}
    #endif
    """
    bint WITH_OPENMP
    int omp_get_max_threads()
    int omp_get_num_threads()
    void pause_openmp()
