package io.github.redislock.internal.recipe;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.Job;
import io.github.redislock.JobRun;
import io.github.redislock.Lease;
import io.github.redislock.Limits;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockDeadlockException;
import io.github.redislock.LockException;
import io.github.redislock.LockLostException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.LockedAction;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/**
 * One call's attempt to run a tick. The tick is recorded before its work begins, so it never runs twice. Until that, the
 * call goes on trying for as long as nothing shows that the tick is somebody else's, so it is not lost.
 */
@Slf4j
@RequiredArgsConstructor
final class TickRun {

    private static final Duration PAUSE = Duration.ofMillis(100);

    /** Longer than a recovery that runs in full. */
    private static final long RECORDING_NANOS = SECONDS.toNanos(15);

    private final Jobs jobs;
    private final String name;
    private final JobRecords records;
    private final Job.Terms terms;
    private final Instant tick;
    private final String call = Long.toHexString(ThreadLocalRandom.current().nextLong());

    /** Why the first wait for the lock ran out, if it did. */
    private @Nullable LockBusyException busy;

    private long millisLeft = Long.MAX_VALUE;

    /** The call whose run had begun and not ended when the wait for the lock ran out; or empty. */
    private String inTheWay = "";

    private boolean cameDuringARun;
    private long giveUpAt;
    private boolean begun;

    <E extends Exception> boolean run(LockedAction<E> work) throws E {
        giveUpAt = jobs.nanoTime.getAsLong() + Limits.nanos("patience", terms.patience());
        for (; ; pause()) {
            try {
                if (isTaken(records.began())) {
                    return false;
                } else if (busy != null && holderHasRenewed()) {
                    break;
                }
                if (terms.lock()
                        .call(busy == null ? terms.maxWait() : Duration.ZERO, lease -> runUnlessTaken(lease, work))) {
                    return true;
                } else if (!cameDuringARun) {
                    return false;
                }
                break;
            } catch (LockBusyException | LockUnavailableException | LockLostException obstacle) {
                boolean over = jobs.nanoTime.getAsLong() >= giveUpAt || jobs.stopping.getAsBoolean();
                if (begun
                        || obstacle instanceof LockDeadlockException
                        || (over && !(obstacle instanceof LockBusyException))) {
                    throw obstacle;
                } else if (busy == null && obstacle instanceof LockBusyException first) {
                    busy = first;
                    noteTheRunInTheWay();
                } else if (over) {
                    break;
                }
            }
        }
        log.info(
                "Job '{}' skips its tick of {}: {}",
                name,
                tick,
                requireNonNull(busy).getMessage());
        terms.ifSkipped().accept(busy);
        return false;
    }

    private <E extends Exception> boolean runUnlessTaken(Lease lease, LockedAction<E> work) throws E {
        if (!lease.fencingTokens().containsKey(name)
                || jobs.lock
                        .admin()
                        .describe(name)
                        .filter(held -> !held.kind().equals("mutex"))
                        .isPresent()) {
            throw new IllegalArgumentException("The lock of job '" + name + "' must include the mutex '" + name + "'");
        }
        Optional<RunRecord> began = records.began();
        Optional<RunRecord> ended = records.ended();
        if (isTaken(began) || isTaken(ended)) {
            return false;
        }
        cameDuringARun = ended.filter(last ->
                        last.call().equals(inTheWay) && last.run().ended().isPresent())
                .isPresent();
        if (cameDuringARun || !terms.condition().getAsBoolean()) {
            return false;
        }
        Optional<RunRecord> abandoned = began.filter(last -> !last.call().equals(call) && !last.isOverBy(ended))
                .map(last -> last.ended(JobRun.Outcome.ABANDONED, Optional.empty()));
        abandoned.ifPresent(last -> {
            records.replaceEnded(ended, last);
            jobs.onEnd.accept(name, last.run());
        });
        RunRecord ours = new RunRecord(
                call, new JobRun(tick, jobs.process, Instant.now(), Optional.empty(), JobRun.Outcome.RUNNING));
        records.replaceBegan(began, ours);
        lease.ensureHeld();
        begun = true;
        JobRun.Outcome outcome = JobRun.Outcome.FAILED;
        try {
            work.run(lease);
            outcome = lease.isHeld() ? JobRun.Outcome.SUCCEEDED : JobRun.Outcome.FAILED;
            return true;
        } finally {
            recordEnd(ours.ended(outcome, Optional.of(Instant.now())), lease);
        }
    }

    /** A record of this very call is from an attempt that failed before the work began. */
    private boolean isTaken(Optional<RunRecord> record) {
        return record.filter(last -> last.reaches(tick) && !last.call().equals(call))
                .isPresent();
    }

    /** Nothing else tells a holder that is alive from one that has just died. */
    private boolean holderHasRenewed() {
        long before = millisLeft;
        millisLeft = jobs.lock
                .admin()
                .describe(name)
                .map(LockAdmin.HeldLock::millisLeft)
                .orElse(Long.MAX_VALUE);
        return millisLeft > before && millisLeft != Long.MAX_VALUE;
    }

    private void noteTheRunInTheWay() {
        try {
            Optional<RunRecord> ended = records.ended();
            inTheWay = records.began()
                    .filter(last -> !last.isOverBy(ended))
                    .map(RunRecord::call)
                    .orElse("");
        } catch (LockUnavailableException e) {
            log.debug("Could not tell whether job '{}' is running", name, e);
        }
    }

    /** It must not throw, since the work may have been committed. */
    private void recordEnd(RunRecord ours, Lease lease) {
        jobs.onEnd.accept(name, ours.run());
        giveUpAt = jobs.nanoTime.getAsLong() + RECORDING_NANOS;
        try {
            while (!tryToRecordEnd(ours, lease)) {
                pause();
            }
        } catch (LockException e) {
            log.warn("The run of job '{}' for {} has ended, but will show as abandoned", name, tick, e);
        }
    }

    private boolean tryToRecordEnd(RunRecord ours, Lease lease) {
        try {
            Optional<RunRecord> ended = records.ended();
            if (ended.filter(last -> last.run().tick().isAfter(tick)).isEmpty()) {
                records.replaceEnded(ended, ours);
            }
            return true;
        } catch (LockUnavailableException e) {
            if (!lease.isHeld() || jobs.nanoTime.getAsLong() >= giveUpAt) {
                throw e;
            }
            return false;
        }
    }

    private void pause() {
        try {
            Thread.sleep(PAUSE.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new LockException("Interrupted while waiting for job '" + name + "'", e, List.of(name));
        }
    }
}
