//! Follows the work that `async` queues, until something waits for it.

use skerry_openacc_source::{
    ClauseKind, Directive, DirectiveKind, Expr, ExprKind, Span, VariableId,
};

use super::state::{Datum, Side, Touch};
use super::{FaultKind, Flow, User};
use crate::data::footprint::Footprint;

/// The values of `acc_async_noval` and `acc_async_sync` in every implementation.
const DEFAULT_QUEUE: i128 = -1;
const NO_QUEUE: i128 = -2;

/// Older touches than this many of one variable are dropped, so that checks stay cheap.
const MOST_TOUCHES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Queue {
    Synchronous,
    Numbered(i128),
    Unknown,
}

impl Queue {
    pub fn user(self) -> User {
        if self == Self::Synchronous { User::Synchronous } else { User::OtherQueue }
    }
}

impl Flow<'_, '_> {
    /// The queue that an argument of `async` or `wait` names.
    pub fn queue(&self, argument: Option<&Expr>) -> Queue {
        let number = argument.map_or(Some(DEFAULT_QUEUE), |argument| match &argument.kind {
            ExprKind::Name(name) if name == "acc_async_noval" => Some(DEFAULT_QUEUE),
            ExprKind::Name(name) if name == "acc_async_sync" => Some(NO_QUEUE),
            _ => {
                let value = self.context.constants.polynomial(argument)?;
                value.substitute(|id| self.value_of(id))?.constant()
            }
        });
        match number {
            Some(NO_QUEUE) => Queue::Synchronous,
            Some(DEFAULT_QUEUE) if self.sets_default_queue => Queue::Unknown,
            number => number.map_or(Queue::Unknown, Queue::Numbered),
        }
    }

    /// The queue that a directive's work goes to, after the waits that it asks for.
    pub fn enqueue(&mut self, directive: &Directive) -> Queue {
        let mut queues = directive.clauses.iter().filter_map(|clause| match &clause.kind {
            ClauseKind::Async(argument) => Some(self.queue(argument.as_ref())),
            _ => None,
        });
        let first = queues.next().unwrap_or(Queue::Synchronous);
        let queue = if queues.all(|other| other == first) { first } else { Queue::Unknown };
        let mut waited = false;
        for clause in &directive.clauses {
            if let ClauseKind::Wait(awaited) = &clause.kind {
                self.wait(awaited, queue);
                waited = true;
            }
        }
        if directive.kind == DirectiveKind::Wait && !waited {
            self.wait(&[], queue);
        }
        queue
    }

    /// Makes `waiter` wait for these queues, or for all if there are none.
    pub fn wait(&mut self, awaited: &[Expr], waiter: Queue) {
        let awaited: Vec<_> = awaited.iter().map(|argument| self.queue(Some(argument))).collect();
        let all = awaited.is_empty() || awaited.contains(&Queue::Unknown);
        for datum in self.state.data.values_mut() {
            datum.queued.retain_mut(|touch| {
                let named = touch.queues.iter().any(|it| awaited.contains(&Queue::Numbered(*it)));
                match waiter {
                    _ if touch.queues.is_empty() => false,
                    _ if !all && !named => true,
                    Queue::Numbered(queue) => {
                        if !touch.queues.contains(&queue) {
                            touch.queues.push(queue);
                        }
                        true
                    }
                    Queue::Synchronous | Queue::Unknown => false,
                }
            });
        }
    }

    pub fn touch(
        &mut self,
        operation: Span,
        side: Side,
        writes: bool,
        footprint: Footprint,
    ) -> Touch {
        let born = self.tick();
        Touch { operation, queues: Vec::new(), side, writes, footprint, sure: true, born }
    }

    /// Reports the queued work that a touch does not wait for, and queues it in its turn.
    pub fn order(&mut self, id: VariableId, at: Span, touch: &Touch, queue: Queue, user: User) {
        let Some(datum) = self.state.data.get(&self.object(id)) else { return };
        let clashes = datum.queued.iter().filter(|earlier| {
            let unordered = match queue {
                Queue::Synchronous => true,
                Queue::Numbered(it) => !earlier.queues.is_empty() && !earlier.queues.contains(&it),
                Queue::Unknown => false,
            };
            let shared =
                (earlier.writes || touch.writes) && earlier.footprint.meets(&touch.footprint);
            unordered && earlier.side == touch.side && (shared || user == User::Unmapping)
        });
        let judged = clashes.filter_map(|earlier| {
            let own = earlier.queues.first().copied();
            // The default queue may be one of the numbered ones.
            let distinct = own.is_some_and(|own| match queue {
                Queue::Numbered(other) => own != DEFAULT_QUEUE && other != DEFAULT_QUEUE,
                _ => true,
            });
            // Some implementations wait for the device before they free its memory.
            let only_freed = user == User::Unmapping && !earlier.writes;
            let certain =
                self.trust(earlier.born)? && distinct && earlier.sure && touch.sure && !only_freed;
            Some((certain, earlier.operation, own.filter(|own| *own != DEFAULT_QUEUE)))
        });
        if let Some((certain, operation, queue)) = judged.max_by_key(|(certain, ..)| *certain) {
            self.fault(id, at, certain, FaultKind::Unwaited { operation, queue, user });
        }
        let queues = match queue {
            Queue::Synchronous => return,
            Queue::Numbered(number) => vec![number],
            Queue::Unknown => Vec::new(),
        };
        if let Some(Datum { queued, .. }) = self.datum(id) {
            let touch = Touch { queues, ..touch.clone() };
            queued.retain(|earlier| !earlier.repeats(&touch));
            queued.drain(..queued.len().saturating_sub(MOST_TOUCHES));
            queued.push(touch);
        }
    }
}
