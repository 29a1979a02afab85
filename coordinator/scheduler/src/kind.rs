//! Which stages a device may run, and with how much memory.

use skerry_proto::internal::Role;

use super::stage::StageRun;

/// Devices of one kind and with the same memory suit the same stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    pub duty: Duty,
    /// Whether it is the CPU of a worker that runs submitted code.
    pub allows_exec: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    Gpu,
    Cpu,
    /// A CPU that helps the GPUs of its worker.
    Helper,
    /// A CPU that leaves to the GPUs of its worker all that they may run.
    Standby,
    Host,
}

impl Kind {
    pub const GPU: Self = Self::new(Duty::Gpu, false);
    /// The GPU, and then the CPUs.
    pub const ALL: [Self; 9] = [
        Self::GPU,
        Self::new(Duty::Cpu, false),
        Self::new(Duty::Helper, false),
        Self::new(Duty::Standby, false),
        Self::new(Duty::Host, false),
        Self::new(Duty::Cpu, true),
        Self::new(Duty::Helper, true),
        Self::new(Duty::Standby, true),
        Self::new(Duty::Host, true),
    ];

    const fn new(duty: Duty, allows_exec: bool) -> Self {
        Self { duty, allows_exec }
    }

    pub fn of(role: Role, worker_has_gpu: bool, allows_exec: bool) -> Self {
        let duty = match role {
            Role::Gpu => return Self::GPU,
            Role::Host => Duty::Host,
            Role::Cpu if worker_has_gpu => Duty::Helper,
            Role::Standby if worker_has_gpu => Duty::Standby,
            Role::Cpu | Role::Standby => Duty::Cpu,
        };
        Self { duty, allows_exec }
    }

    /// Its place in [`Self::ALL`].
    pub fn index(self) -> usize {
        self.duty as usize + if self.allows_exec { Duty::Host as usize } else { 0 }
    }

    /// The memory that its worker needs for a stage, if this kind may run that at all.
    pub fn needs(self, stage: &StageRun) -> Option<u64> {
        match (self.duty, &stage.gpu) {
            _ if stage.runs_code() && !self.allows_exec => None,
            (Duty::Gpu, None) | (Duty::Host, Some(_)) => None,
            (Duty::Gpu, Some(_)) if stage.gpus_barred => None,
            (_, Some(_)) if stage.gpus_barred => Some(stage.memory_bytes),
            (Duty::Gpu, Some(gpu)) => Some(gpu.memory_bytes),
            (Duty::Standby, Some(_)) => None,
            (Duty::Helper, Some(gpu)) => Some(stage.memory_bytes.saturating_add(gpu.memory_bytes)),
            _ => Some(stage.memory_bytes),
        }
    }

    /// Whether it would build a second index, beside that of its worker's GPUs.
    pub fn only_helps(self, stage: &StageRun) -> bool {
        self.duty == Duty::Helper && stage.gpu.is_some() && !stage.gpus_barred
    }
}
