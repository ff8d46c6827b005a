package io.github.redislock.support;

import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.Lease;
import io.github.redislock.LockHandle;
import io.github.redislock.RedisLock;
import io.github.redislock.testkit.Io;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** One lock of every kind and form, each on its own key, so that a test can put them all through one fault. */
public final class EveryLock {

    private static final Duration MINUTE = ofMinutes(1);

    private final RedisLock holder;
    private final String prefix;
    private final String deadline = "" + (System.currentTimeMillis() + 2 * MINUTE.toMillis());
    private final List<LockHandle> handles = new ArrayList<>();

    public EveryLock(RedisLock holder) {
        this(holder, "");
    }

    public EveryLock(RedisLock holder, String prefix) {
        this(holder, prefix, true);
    }

    public EveryLock(RedisLock holder, String prefix, boolean withMinimumHold) {
        this.holder = holder;
        this.prefix = prefix;
        for (AnyKind kind : AnyKind.values()) {
            handles.add(Io.get(() -> kind.of(holder, prefix + kind).acquire(Rig.LONG)));
            handles.add(Io.get(() -> kind.of(holder, prefix + "fixed " + kind)
                    .expiringAfter(MINUTE.multipliedBy(2))
                    .acquire(Rig.LONG)));
        }
        handles.add(Io.get(
                () -> AnyKind.SEMAPHORE.of(holder, prefix + AnyKind.SEMAPHORE).acquire(Rig.LONG)));
        assertThat(holder.tryLock(prefix + "named", "id", 2 * MINUTE.toMillis()))
                .isTrue();
        assertThat(holder.lock(prefix + "deadline", deadline)).isTrue();
        if (withMinimumHold) {
            holder.mutex(prefix + "minimum")
                    .holdingAtLeast(MINUTE.multipliedBy(2))
                    .run(Rig.LONG, lease -> {});
        }
    }

    public List<LockHandle> handles() {
        return handles;
    }

    public boolean allHeld() {
        return handles.stream().allMatch(Lease::isHeld);
    }

    /** Checks that a process which can take other locks can take none of these. */
    public void assertKeptFrom(RedisLock rival) {
        rival.mutex(prefix + "free").run(Rig.LONG, lease -> {});
        assertThat(keys())
                .allSatisfy(
                        key -> assertThat(rival.mutex(key).tryAcquire()).as(key).isEmpty());
        assertThat(AnyKind.SEMAPHORE.of(rival, prefix + AnyKind.SEMAPHORE).tryAcquire())
                .isEmpty();
        assertThat(handles).allMatch(Lease::isHeld);
    }

    /** Checks that none was lost, and that each is then free at once. The minimum hold stays. */
    public void assertReleasesTo(RedisLock rival) {
        handles.forEach(LockHandle::close);
        assertThat(holder.releaseLock(prefix + "named", "id")).isTrue();
        holder.unlock(prefix + "deadline", deadline);
        assertThat(keys().filter(key -> !key.endsWith("minimum")))
                .allSatisfy(key -> rival.mutex(key).run(Duration.ZERO, lease -> {}));
    }

    /** Fails if the rival is granted a key that has a handle, until every such handle has been told of its loss. */
    public void assertToldBefore(RedisLock rival) {
        inParallel(handles.size(), number -> {
            LockHandle old = handles.get(number);
            rival.mutex(old.key()).run(Rig.LONG, lease -> {
                assertThat(old.isHeld()).as(old.key()).isFalse();
                assertThat(lease.fencingToken()).isGreaterThan(old.fencingToken());
            });
        });
    }

    private Stream<String> keys() {
        return Stream.concat(
                handles.stream().flatMap(handle -> handle.fencingTokens().keySet().stream()),
                Stream.of("named", "deadline", "minimum").map(key -> prefix + key));
    }
}
