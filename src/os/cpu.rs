//! The CPUs and memory of this machine.

pub use system::{available_memory, run_on};

/// What the system says of the cores that benchmarks use. On a CPU with several kinds of core, the
/// fastest kind.
#[derive(Debug, Clone, Default)]
pub struct Machine {
    pub name: Option<String>,
    /// The CPUs that this thread may run on.
    pub allowed: Vec<usize>,
    /// Those of them that are of the fastest kind, one for each physical core where the system
    /// tells.
    pub cores: Vec<usize>,
    /// The bytes of each data cache, from L1 up. Empty where the system does not tell.
    pub caches: Vec<u64>,
    pub line_size: Option<u64>,
}

impl Machine {
    pub fn detect() -> Machine {
        system::detect()
    }
}

pub fn page_size() -> u64 {
    #[cfg(unix)]
    // SAFETY: sysconf takes no pointers.
    return u64::try_from(unsafe { libc::sysconf(libc::_SC_PAGESIZE) }).unwrap_or(4096);
    #[cfg(not(unix))]
    4096
}

fn numbered_cpus() -> Vec<usize> {
    (0..std::thread::available_parallelism().map_or(1, usize::from)).collect()
}

#[cfg(target_os = "linux")]
mod system {
    use std::path::Path;

    use super::Machine;

    fn read(path: impl AsRef<Path>) -> Option<String> {
        Some(std::fs::read_to_string(path).ok()?.trim().to_owned())
    }

    fn about(cpu: usize, file: &str) -> Option<String> {
        read(format!("/sys/devices/system/cpu/cpu{cpu}/{file}"))
    }

    /// The value in the first `key: value` line with this key.
    fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
        let mut fields = text.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim())
    }

    pub fn detect() -> Machine {
        let allowed = allowed();
        let number = |cpu: usize, file: &str| -> Option<u64> { about(cpu, file)?.parse().ok() };
        let speed =
            |cpu: usize| (number(cpu, "cpu_capacity"), number(cpu, "cpufreq/cpuinfo_max_freq"));
        let kind = |cpu: usize| (caches(cpu), about(cpu, "regs/identification/midr_el1"));
        let fastest = allowed.iter().copied().rev().max_by_key(|cpu| speed(*cpu)).unwrap_or(0);
        let wanted = kind(fastest);
        let mut seen = std::collections::HashSet::new();
        let cores: Vec<usize> = (allowed.iter().copied())
            .filter(|cpu| {
                about(*cpu, "topology/thread_siblings_list")
                    .is_none_or(|siblings| seen.insert(siblings))
            })
            .filter(|cpu| kind(*cpu) == wanted)
            .collect();
        let name = read("/proc/cpuinfo").and_then(|text| name(&text, fastest));
        Machine {
            name,
            allowed,
            cores,
            caches: wanted.0,
            line_size: number(fastest, "cache/index0/coherency_line_size"),
        }
    }

    fn name(cpuinfo: &str, cpu: usize) -> Option<String> {
        let is_wanted = |block: &&str| field(block, "processor") == Some(&cpu.to_string());
        let block = cpuinfo.split("\n\n").find(is_wanted).unwrap_or(cpuinfo);
        let get = |key: &str| field(block, key);
        // Virtual machines often give a vague name, and AArch64 gives none.
        match (
            get("model name"),
            get("cpu family").zip(get("model")),
            get("CPU implementer").zip(get("CPU part")),
        ) {
            (Some(name), Some((family, model)), _) => {
                Some(format!("{name} (family {family}, model {model})"))
            }
            (None, _, Some((implementer, part))) => {
                Some(format!("Arm implementer {implementer}, part {part}"))
            }
            (name, ..) => name.or(get("cpu")).or(get("uarch")).map(str::to_owned),
        }
    }

    fn caches(cpu: usize) -> Vec<u64> {
        (0..)
            .map_while(|index| Some((about(cpu, &format!("cache/index{index}/type"))?, index)))
            .filter(|(kind, _)| kind != "Instruction")
            .map_while(|(_, index)| {
                about(cpu, &format!("cache/index{index}/size"))?.strip_suffix('K')?.parse().ok()
            })
            .map(|kibibytes: u64| kibibytes << 10)
            .take_while(|bytes| *bytes > 0)
            .collect()
    }

    fn allowed() -> Vec<usize> {
        // SAFETY: all zeros is an empty set, the call is given its true size, and each index is
        // inside it.
        unsafe {
            let mut set = std::mem::zeroed();
            if libc::sched_getaffinity(0, size_of_val(&set), &mut set) != 0 {
                return super::numbered_cpus();
            }
            (0..8 * size_of_val(&set)).filter(|cpu| libc::CPU_ISSET(*cpu, &set)).collect()
        }
    }

    /// Keeps the calling thread on these CPUs, if the system lets it.
    pub fn run_on(cpus: &[usize]) {
        // SAFETY: all zeros is an empty set, the call is given its true size, and each index is
        // inside it.
        unsafe {
            let mut set = std::mem::zeroed();
            let bits: usize = 8 * size_of_val(&set);
            cpus.iter().filter(|cpu| **cpu < bits).for_each(|cpu| libc::CPU_SET(*cpu, &mut set));
            libc::sched_setaffinity(0, size_of_val(&set), &set);
        }
    }

    /// The bytes that this process can take without swapping or passing a container's limit.
    pub fn available_memory() -> Option<u64> {
        let meminfo = read("/proc/meminfo")?;
        let free = field(&meminfo, "MemAvailable")?.strip_suffix(" kB")?.parse::<u64>().ok()? << 10;
        let groups = read("/proc/self/cgroup").unwrap_or_default();
        let own = Path::new(
            groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default(),
        );
        let limits = (own.ancestors().map(|group| group.join("memory.max")))
            .chain(["memory/memory.limit_in_bytes".into()])
            .filter_map(|file| read(Path::new("/sys/fs/cgroup").join(file))?.parse::<u64>().ok());
        Some(limits.fold(free, u64::min))
    }

    #[test]
    fn names_the_cpu_that_is_used() {
        let intel = "processor\t: 0\ncpu family\t: 6\nmodel\t\t: 85\nmodel name\t: Xeon\n";
        assert_eq!(name(intel, 0).unwrap(), "Xeon (family 6, model 85)");
        let arm = "processor : 0\nCPU implementer : 0x41\nCPU part : 0xd05\n\n\
                   processor : 1\nCPU implementer : 0x41\nCPU part : 0xd0b\n";
        assert_eq!(name(arm, 1).unwrap(), "Arm implementer 0x41, part 0xd0b");
        assert_eq!(name("", 0), None);
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::Machine;

    /// One of the values that macOS's `sysctl` prints.
    fn sysctl(name: &str) -> Option<String> {
        if !cfg!(target_os = "macos") {
            return None;
        }
        let output =
            std::process::Command::new("/usr/sbin/sysctl").args(["-n", name]).output().ok()?;
        Some(String::from_utf8(output.stdout).ok()?.trim().to_owned())
            .filter(|value| !value.is_empty())
    }

    fn number(name: &str) -> Option<u64> {
        sysctl(name)?.parse().ok().filter(|number| *number > 0)
    }

    pub fn detect() -> Machine {
        let cache = |level: &&str| -> Option<u64> {
            number(&format!("hw.perflevel0.{level}cachesize"))
                .or_else(|| number(&format!("hw.{level}cachesize")))
        };
        Machine {
            name: sysctl("machdep.cpu.brand_string")
                .or_else(|| std::env::var("PROCESSOR_IDENTIFIER").ok()),
            allowed: super::numbered_cpus(),
            cores: super::numbered_cpus(),
            caches: ["l1d", "l2", "l3"].iter().map_while(cache).collect(),
            line_size: number("hw.cachelinesize"),
        }
    }

    /// The scheduler chooses.
    pub fn run_on(_cpus: &[usize]) {}

    /// Half of all memory, where the system tells that.
    pub fn available_memory() -> Option<u64> {
        number("hw.memsize").map(|bytes| bytes / 2)
    }
}
