package io.github.redislock.internal.transport.primary;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.recovery.Cause;
import io.github.redislock.internal.recovery.ServerState;
import io.github.redislock.internal.transport.redis.Address;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/** Lets an operator follow the recoveries of one shard. One that starts again before it has ended counts as the same. */
@Slf4j
@RequiredArgsConstructor
public final class RecoveryLog {

    /** Is told of each recovery. Called with a monitor held, so it must not block. */
    public interface Listener {
        void recoveryBegan(String cause);

        /** The names are those of some processes that did not answer. */
        void recoveryEnded(Duration length, List<String> absent);
    }

    /** A recovery that has ended, in words. */
    public record Past(long endedAt, String text) {}

    private final Scheduler scheduler;
    private final Listener listener;

    @GuardedBy("this")
    private boolean everOpen;

    @GuardedBy("this")
    private boolean recovering;

    @GuardedBy("this")
    private long beganAt;

    @GuardedBy("this")
    private long endsBy;

    @GuardedBy("this")
    private String cause = "";

    @GuardedBy("this")
    private @Nullable Past last;

    synchronized void observe(Address address, ServerState state) {
        long now = scheduler.now();
        endsBy = now + MILLISECONDS.toNanos(state.until() - state.time());
        if (state.recovering() && !recovering) {
            recovering = true;
            beganAt = now;
            cause = state.cause().text();
            log.warn(
                    "Redis at {} may have forgotten locks, because {}. None is granted until every process has put its own back, or for at most {} ms{}",
                    address,
                    cause,
                    millisLeft(),
                    everOpen
                                    || !(state.cause() == Cause.FIRST_START
                                            || (state.cause() == Cause.OTHER_SERVER && state.lone()))
                            ? ""
                            : ". If this Redis was started just now, as for a test, lock.assume-new-redis=true skips the wait");
            listener.recoveryBegan(cause);
        } else if (!state.recovering() && recovering) {
            List<String> absent = state.absent().stream()
                    .map(name -> name.substring(name.indexOf(' ') + 1))
                    .toList();
            Duration length = end(absent);
            String who = !absent.isEmpty()
                    ? "These did not answer: " + String.join(", ", absent)
                    : state.ended() >= state.until()
                            ? "It waited out the grace, in case some process could not be asked"
                            : "Every process answered";
            log.info("Redis at {} grants locks again, after a recovery of {} ms. {}", address, length.toMillis(), who);
            last = new Past(now, "took " + length.toMillis() + " ms, because " + cause + ". " + who);
        }
        everOpen |= !state.recovering();
    }

    synchronized void close() {
        if (recovering) {
            end(List.of());
        }
    }

    public synchronized Optional<String> obstacle() {
        return !recovering
                ? Optional.empty()
                : Optional.of("Redis is recovering, because " + cause
                        + ". Locks are granted once every process has answered, or when lock.restart-grace ends in "
                        + millisLeft() + " ms");
    }

    public synchronized Optional<Past> last() {
        return Optional.ofNullable(last);
    }

    @GuardedBy("this")
    private Duration end(List<String> absent) {
        recovering = false;
        Duration length = Duration.ofNanos(scheduler.now() - beganAt);
        listener.recoveryEnded(length, absent);
        return length;
    }

    @GuardedBy("this")
    private long millisLeft() {
        return Math.max(0, NANOSECONDS.toMillis(endsBy - scheduler.now()));
    }
}
