//! Where a native run can be stopped or made to fail. A test counts these places, so the engine and replay must agree on them.

/// The calls that are a scheduling point, each with its system call.
pub const SYSTEM_CALLS: &[(&str, &str)] = &[
    ("read", "read"),
    ("readv", "readv"),
    ("write", "write"),
    ("writev", "writev"),
    ("pread", "pread64"),
    ("pwrite", "pwrite64"),
    ("open", "open"),
    ("openat", "openat"),
    ("creat", "open"),
    ("fopen", "open"),
    ("opendir", "open"),
    ("close", "close"),
    ("fclose", "close"),
    ("pipe", "pipe"),
    ("dup", "dup"),
    ("dup2", "dup2"),
    ("flock", "flock"),
    ("ftruncate", "ftruncate"),
    ("stat", "stat"),
    ("lstat", "lstat"),
    ("access", "access"),
    ("unlink", "unlink"),
    ("rename", "rename"),
    ("mkdir", "mkdir"),
    ("rmdir", "rmdir"),
    ("link", "link"),
    ("symlink", "symlink"),
    ("wait", "wait4"),
    ("waitpid", "wait4"),
    ("wait4", "wait4"),
    ("kill", "kill"),
    ("poll", "poll"),
    ("select", "select"),
    ("epoll_wait", "epoll_pwait"),
    ("epoll_ctl", "epoll_ctl"),
    ("socket", "socket"),
    ("bind", "bind"),
    ("listen", "listen"),
    ("accept", "accept"),
    ("accept4", "accept4"),
    ("connect", "connect"),
    ("shutdown", "shutdown"),
    ("recv", "recvfrom"),
    ("recvfrom", "recvfrom"),
    ("recvmsg", "recvmsg"),
    ("send", "sendto"),
    ("sendto", "sendto"),
    ("sendmsg", "sendmsg"),
    ("sleep", "nanosleep"),
    ("usleep", "nanosleep"),
    ("nanosleep", "nanosleep"),
    ("clock_nanosleep", "clock_nanosleep"),
    ("thrd_sleep", "nanosleep"),
    ("syscall", "futex"),
];

/// The calls that allocate once. Each returns null if that fails, but for `posix_memalign`.
pub const ALLOCATING_CALLS: &[&str] =
    &["malloc", "calloc", "realloc", "reallocarray", "aligned_alloc", "posix_memalign", "strdup", "strndup", "fdopen"];

/// The further calls that make one system call which may fail, and then return -1 or null.
pub const FALLIBLE_CALLS: &[&str] = &[
    "fstat",
    "fstatat",
    "statx",
    "statvfs",
    "statfs",
    "readlink",
    "readlinkat",
    "chdir",
    "fchdir",
    "getcwd",
    "chmod",
    "fchmod",
    "fchmodat",
    "chown",
    "fchown",
    "lchown",
    "fchownat",
    "truncate",
    "fsync",
    "fdatasync",
    "syncfs",
    "mkdirat",
    "mkfifo",
    "mknod",
    "mkfifoat",
    "mknodat",
    "unlinkat",
    "renameat",
    "renameat2",
    "linkat",
    "symlinkat",
    "utimensat",
    "futimens",
    "pipe2",
    "dup3",
    "socketpair",
    "fork",
    "mmap",
    "epoll_create1",
    "eventfd",
    "timerfd_create",
    "mkstemp",
    "mkostemp",
];

/// The starts of the names of the functions that synchronise threads.
pub const SYNCHRONIZING: &[&str] = &[
    "pthread_mutex_",
    "pthread_cond_",
    "pthread_rwlock_",
    "pthread_spin_",
    "pthread_barrier_",
    "pthread_once",
    "pthread_join",
    "pthread_timedjoin_np",
    "pthread_tryjoin_np",
    "sem_",
    "mtx_",
    "cnd_",
    "thrd_join",
    "call_once",
];

/// What a function of Rust's says about an atomic operation under it. The innermost one that says anything decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// It works for its caller, and says nothing.
    Generic,
    /// It starts and ends threads, which it does differently in a native run. Its operations are not counted.
    Runtime,
    Program,
}

impl Layer {
    pub fn of(name: &str) -> Self {
        const GENERIC: [&str; 7] = [
            "core::",
            "alloc::",
            "std::sync::",
            "std::sys::sync::",
            "std::sys::pal::unix::futex",
            "std::sys::thread_local",
            "std::thread::local",
        ];
        const RUNTIME: [&str; 5] = ["std::thread::", "std::sys::", "std::rt::", "std::panicking::", "std::panic::"];
        let name = name.trim_start_matches(['<', '&']);
        let is_among = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        let is_own_data = ["core::ptr::drop_in_place", "alloc::sync::Arc"].iter().any(|start| {
            name.strip_prefix(start)
                .is_some_and(|rest| rest.trim_start_matches([':', '<']).starts_with("std::thread::"))
        });
        match is_among(&RUNTIME) {
            _ if name.starts_with("std::sys::thread_local::guard") || is_own_data => Self::Runtime,
            _ if is_among(&GENERIC) => Self::Generic,
            true if name.contains("park") || name.contains("is_finished") => Self::Generic,
            true => Self::Runtime,
            false => Self::Program,
        }
    }
}
