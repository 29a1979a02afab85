//! The rules that only a run reports. The run-time finds them, and some of the static ones too.

mod crash;
mod device_pointer;
mod not_present;
mod outside_section;
mod partly_present;
mod queue_race;
mod serial_region;
mod stale_device_read;
mod stale_host_read;
mod unattached_pointer;
mod uninitialised_device_read;
mod uninitialised_host_read;
mod watchdog;

use skerry_openacc_findings::Rule;

pub fn rules() -> Vec<&'static Rule> {
    vec![
        &stale_host_read::RULE,
        &stale_device_read::RULE,
        &uninitialised_device_read::RULE,
        &uninitialised_host_read::RULE,
        &not_present::RULE,
        &partly_present::RULE,
        &outside_section::RULE,
        &device_pointer::RULE,
        &unattached_pointer::RULE,
        &queue_race::RULE,
        &serial_region::RULE,
        &watchdog::RULE,
        &crash::RULE,
    ]
}
