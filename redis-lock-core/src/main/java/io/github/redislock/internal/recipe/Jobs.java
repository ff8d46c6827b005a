package io.github.redislock.internal.recipe;

import io.github.redislock.Job;
import io.github.redislock.JobRun;
import io.github.redislock.Limits;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockedAction;
import io.github.redislock.RedisLock;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import lombok.RequiredArgsConstructor;

/** The jobs of one lock, and what their runs need to know of this process. */
@RequiredArgsConstructor
public final class Jobs {

    private record NamedJob(Jobs jobs, String name, JobRecords records, Job.Terms terms) implements Job {
        @Override
        public <E extends Exception> boolean runOnce(Instant tick, LockedAction<E> work) throws E {
            if (Limits.present("tick", tick).isAfter(Instant.now().plus(Limits.MAX_PERIOD))) {
                throw new IllegalArgumentException("tick must be at most 3650 days ahead, but is " + tick);
            }
            return new TickRun(jobs, name, records, terms, tick).run(Limits.present("work", work));
        }

        @Override
        public Optional<JobRun> lastRun() {
            return records.lastRun();
        }

        @Override
        public Job on(Terms other) {
            return new NamedJob(jobs, name, records, Limits.present("terms", other));
        }
    }

    final RedisLock lock;
    final LockAdmin.Party process;
    final LongSupplier nanoTime;
    final BooleanSupplier stopping;
    final BiConsumer<String, JobRun> onEnd;

    public Job named(String name) {
        JobRecords records = new JobRecords(lock, name);
        return new NamedJob(
                this,
                name,
                records,
                new Job.Terms(lock.mutex(name).named("job"), Job.MAX_WAIT, Job.PATIENCE, () -> true, busy -> {}));
    }

    public static boolean isRecord(String key) {
        return JobRecords.jobOf(key).isPresent();
    }

    /** Returns the last run of each job that has a record among these locks. */
    public Map<String, JobRun> among(List<LockAdmin.HeldLock> locks) {
        Map<String, JobRun> runs = new TreeMap<>();
        locks.stream()
                .flatMap(held -> JobRecords.jobOf(held.key()).stream())
                .distinct()
                .forEach(name -> named(name).lastRun().ifPresent(run -> runs.put(name, run)));
        return runs;
    }
}
