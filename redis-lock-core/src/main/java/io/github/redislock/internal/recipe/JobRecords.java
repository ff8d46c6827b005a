package io.github.redislock.internal.recipe;

import io.github.redislock.JobRun;
import io.github.redislock.Limits;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The two records of one job: the last run that began, and the last that ended. Only the holder of the job's mutex writes
 * them. To replace one leaves its key empty for a moment, so at that moment the other has the latest tick.
 */
final class JobRecords {

    private static final String BEGAN = ":job:began";
    private static final String ENDED = ":job:ended";

    /** Long enough for a yearly job. */
    private static final Duration LIFE = Duration.ofDays(400);

    private final RedisLock lock;
    private final String name;

    JobRecords(RedisLock lock, String name) {
        this.lock = lock;
        this.name = Limits.text("name", name);
        Limits.text("name, with '" + BEGAN + "' after it,", name + BEGAN);
    }

    /** Returns the job that a key is a record of, if any. */
    static Optional<String> jobOf(String key) {
        return Stream.of(BEGAN, ENDED)
                .filter(suffix -> key.endsWith(suffix))
                .map(suffix -> key.substring(0, key.length() - suffix.length()))
                .filter(name -> !name.isBlank())
                .findAny();
    }

    Optional<RunRecord> began() {
        return lock.holderOf(name + BEGAN).flatMap(RunRecord::parse);
    }

    Optional<RunRecord> ended() {
        return lock.holderOf(name + ENDED).flatMap(RunRecord::parse);
    }

    void replaceBegan(Optional<RunRecord> old, RunRecord next) {
        replace(name + BEGAN, old, next);
    }

    void replaceEnded(Optional<RunRecord> old, RunRecord next) {
        replace(name + ENDED, old, next);
    }

    /** A run says that it has ended before it lets go of the mutex, so they are read in the other order. */
    Optional<JobRun> lastRun() {
        while (true) {
            Optional<RunRecord> began = began();
            boolean alive = began.isPresent() && isHeldBy(began.get().run().ranBy());
            Optional<RunRecord> ended = ended();
            if (began.isEmpty() || began.get().isOverBy(ended)) {
                return ended.map(RunRecord::run);
            } else if (alive) {
                return began.map(RunRecord::run);
            } else if (began.equals(began())) {
                return began.map(last ->
                        last.ended(JobRun.Outcome.ABANDONED, Optional.empty()).run());
            }
        }
    }

    private boolean isHeldBy(LockAdmin.Party process) {
        return lock.admin()
                .describe(name)
                .filter(held -> held.holders().contains(process))
                .isPresent();
    }

    private void replace(String key, Optional<RunRecord> old, RunRecord next) {
        old.ifPresent(record -> lock.releaseLock(key, record.id()));
        if (!lock.tryLock(key, next.id(), LIFE.toMillis())) {
            throw new LockUnavailableException(
                    "Job '" + name + "' could not be recorded, because '" + key + "' is taken");
        }
    }
}
