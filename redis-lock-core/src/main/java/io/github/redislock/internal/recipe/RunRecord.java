package io.github.redislock.internal.recipe;

import io.github.redislock.JobRun;
import io.github.redislock.LockAdmin;
import java.time.Instant;
import java.util.Optional;

/**
 * A run as it is stored: as the request id of a named lock, so that it expires, and is put back after a restart, as those are.
 *
 * @param call tells apart the calls that try to run one tick
 */
record RunRecord(String call, JobRun run) {

    private static final String FORMAT = "run1";
    private static final int FIELDS = 9;

    static Optional<RunRecord> parse(String id) {
        String[] fields = id.split("\\|", FIELDS);
        if (fields.length < FIELDS || !fields[0].equals(FORMAT)) {
            return Optional.empty();
        }
        return Optional.of(new RunRecord(
                fields[1],
                new JobRun(
                        Instant.parse(fields[2]),
                        new LockAdmin.Party(fields[8], fields[7], Long.parseLong(fields[6])),
                        Instant.parse(fields[3]),
                        Optional.of(fields[4]).filter(text -> !text.isEmpty()).map(Instant::parse),
                        JobRun.Outcome.valueOf(fields[5]))));
    }

    String id() {
        return String.join(
                "|",
                FORMAT,
                call,
                run.tick().toString(),
                run.began().toString(),
                run.ended().map(Instant::toString).orElse(""),
                run.outcome().name(),
                "" + run.ranBy().pid(),
                run.ranBy().host(),
                run.ranBy().application());
    }

    RunRecord ended(JobRun.Outcome outcome, Optional<Instant> at) {
        return new RunRecord(call, new JobRun(run.tick(), run.ranBy(), run.began(), at, outcome));
    }

    /** Tells whether this run, which began, is over according to the record of the last that ended. */
    boolean isOverBy(Optional<RunRecord> ended) {
        return ended.filter(last -> last.reaches(run.tick())).isPresent();
    }

    boolean reaches(Instant tick) {
        return !run.tick().isBefore(tick);
    }
}
