package io.github.redislock.internal.engine.waiting;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockSettings;
import io.github.redislock.internal.engine.lease.LeaseHandle;
import io.github.redislock.internal.engine.lease.LockOptions;
import io.github.redislock.internal.store.Kind;
import io.github.redislock.internal.store.Mode;
import io.github.redislock.support.ManualScheduler;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random callers in three processes on a faulty link, with the invariants checked after every event. */
class EnginePropertiesTest {

    private static final List<String> KEYS = List.of("a", "b", "c");

    private final ManualScheduler clock = new ManualScheduler();
    private final List<LeaseHandle> open = new ArrayList<>();
    private final Set<LeaseHandle> seenInvalid = new HashSet<>();
    private final Set<LeaseHandle> told = new HashSet<>();
    private final Set<Long> tokens = new HashSet<>();
    private final Map<String, Long> lastMutexToken = new HashMap<>();
    private final Map<List<?>, Integer> lastServed = new HashMap<>();
    private final List<CompletableFuture<?>> checks = new ArrayList<>();

    static IntStream seeds() {
        return IntStream.range(0, 60);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void invariantsHold(int seed) {
        Random random = new Random(seed);
        ModelStore store = new ModelStore(clock, random);
        store.lossRate = List.of(0.0, 0.02, 0.2).get(seed % 3);
        store.jitterMillis = List.of(1, 10, 40, 150).get(seed % 4);
        List<KeyQueues> engines = Stream.generate(() -> store.engine(LockSettings.defaults()))
                .limit(3)
                .toList();
        for (int caller = 0; caller < 200; caller++) {
            call(caller, engines.get(random.nextInt(3)), random);
            clock.advance(random.nextInt(100), this::checkLeases);
        }
        clock.advance(20_000, this::checkLeases);

        assertThat(checks).allMatch(CompletableFuture::isDone).allSatisfy(CompletableFuture::join);
        assertThat(tokens).isNotEmpty();
        assertThat(engines).allMatch(KeyQueues::isEmpty);
        assertThat(clock.isIdle()).isTrue();
        assertThat(store.leasesHeld()).isZero();
    }

    private void call(int caller, KeyQueues engine, Random random) {
        Kind kind = random.nextBoolean() ? Kind.MUTEX : List.of(Kind.values()).get(random.nextInt(3));
        List<String> keys = kind == Kind.MUTEX && random.nextInt(5) == 0
                ? KEYS.subList(random.nextInt(2), 3)
                : List.of(KEYS.get(random.nextInt(3)));
        LockOptions options = LockOptions.of(
                        new Mode(kind, kind == Kind.SEMAPHORE ? 2 : 0, 1), random.nextInt(5) == 0 ? 150 : 600)
                .withRenewing(random.nextInt(5) > 0);
        long waitNanos = MILLISECONDS.toNanos(random.nextLong(3) * random.nextInt(1500));
        long deadline = clock.now() + waitNanos;
        int holdMillis = random.nextInt(10) == 0 ? random.nextInt(1500) : random.nextInt(10);

        CompletableFuture<List<LeaseHandle>> wait = engine.acquire(keys, options, waitNanos, null);
        if (random.nextInt(8) == 0) {
            clock.afterMillis(random.nextInt(50), () -> wait.cancel(false));
        }
        checks.add(wait.handle((handles, failure) -> {
            assertThat(clock.now()).isLessThanOrEqualTo(deadline + MILLISECONDS.toNanos(ModelStore.TIMEOUT_MILLIS));
            if (handles == null || handles.isEmpty()) {
                assertThat(wait.isCancelled() || clock.now() >= deadline)
                        .as("gave up early")
                        .isTrue();
                return caller;
            }
            if (keys.size() == 1) {
                assertThat(lastServed.put(List.of(engine, keys), caller))
                        .matches(last -> last == null || last < caller, "served in order");
            }
            handles.forEach(handle -> handle(handle, holdMillis));
            return caller;
        }));
    }

    private void handle(LeaseHandle handle, int millis) {
        assertThat(handle.isHeld()).isTrue();
        assertThat(tokens.add(handle.fencingToken())).as("a fresh token").isTrue();
        assertThat(handle.fencingToken()).isGreaterThan(lastMutexToken.getOrDefault(handle.key(), 0L));
        if (handle.options().kind() == Kind.MUTEX) {
            lastMutexToken.put(handle.key(), handle.fencingToken());
        }
        open.add(handle);
        handle.onLost(() -> told.add(handle));
        clock.afterMillis(millis, () -> {
            open.remove(handle);
            boolean valid = handle.isHeld();
            assertThat(handle.release().isCompletedExceptionally()).isEqualTo(!valid);
        });
    }

    private void checkLeases() {
        Map<String, List<Kind>> holders = new HashMap<>();
        for (LeaseHandle handle : open) {
            if (handle.isHeld()) {
                assertThat(seenInvalid.contains(handle) || told.contains(handle))
                        .as("revived")
                        .isFalse();
                holders.computeIfAbsent(handle.key(), key -> new ArrayList<>())
                        .add(handle.options().kind());
            } else if (seenInvalid.add(handle)) {
                assertThat(told).contains(handle);
            }
        }
        for (List<Kind> kinds : holders.values()) {
            if (kinds.size() > 1) {
                assertThat(kinds)
                        .containsOnly(
                                kinds.size() == 2 && kinds.get(0) == Kind.SEMAPHORE ? Kind.SEMAPHORE : Kind.SHARED);
            }
        }
    }
}
