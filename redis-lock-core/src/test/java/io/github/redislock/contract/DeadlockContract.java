package io.github.redislock.contract;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inParallel;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.LockDeadlockException;
import io.github.redislock.LockHandle;
import io.github.redislock.Lockable;
import io.github.redislock.support.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One waiter in a cycle gives up, and nobody else ever does. */
interface DeadlockContract extends Fleet {

    /** Longer than it takes to find a cycle, which is within two seconds. */
    Duration LONG_ENOUGH = ofMillis(1200);

    @ParameterizedTest
    @CsvSource({"2, 1", "3, 3", "30, 3"})
    default void exactlyOneWaiterInACycleGivesUp(int length, int processes) {
        List<String> keys = Stream.generate(this::key).limit(length).toList();
        List<LockDeadlockException> victims = victims(
                length,
                number -> any(number % processes).mutex(keys.get(number)),
                number -> any(number % processes).mutex(keys.get((number + 1) % length)));

        assertThat(victims).singleElement().satisfies(victim -> {
            assertThat(victim.keys()).containsExactlyInAnyOrderElementsOf(keys);
            assertThat(victim).hasMessageContainingAll(victim.keys().get(1), "a (pid ");
        });
    }

    @Test
    default void aCycleThroughSharedLocksSemaphoresAndKeySetsIsFound() {
        List<String> keys = List.of(key(), key(), "2" + key());
        List<Lockable> held =
                List.of(a().shared(keys.get(0)), b().semaphore(keys.get(1), 3, 2), c().mutex(keys.get(2)));
        List<Lockable> wanted = List.of(
                a().semaphore(keys.get(1), 3, 2), b().allOf(List.of("1" + key(), keys.get(2))), c().mutex(keys.get(0)));
        assertThat(victims(3, held::get, wanted::get)).hasSize(1);
    }

    @Test
    default void aReaderThatIsQueuedBehindAWriterIsPartOfACycle() throws Exception {
        String read = key();
        String other = key();
        CompletableFuture<CompletableFuture<Void>> writer = new CompletableFuture<>();
        List<Lockable> held = List.of(a().shared(read), b().mutex(other));
        assertThat(victims(2, held::get, number -> {
                    if (number == 0) {
                        return a().mutex(other);
                    }
                    writer.complete(c().mutex(read).acquireAsync(Rig.LONG).thenCompose(LockHandle::closeAsync));
                    Rig.awaitQueue(c(), read, 1);
                    return b().shared(read);
                }))
                .hasSize(1);
        writer.join().get(30, SECONDS);
    }

    /** One permit of three is out, and the request for all three keeps the request for one from its turn. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    default void aPermitRequestThatIsQueuedBehindALargerOneIsPartOfACycle(boolean inTheSameProcess) throws Exception {
        String pool = key();
        String other = key();
        CompletableFuture<CompletableFuture<Void>> large = new CompletableFuture<>();
        List<Lockable> held = List.of(a().semaphore(pool, 3), b().mutex(other));

        assertThat(victims(2, held::get, number -> {
                    if (number == 0) {
                        return a().mutex(other);
                    }
                    large.complete((inTheSameProcess ? b() : c())
                            .semaphore(pool, 3, 3)
                            .acquireAsync(Rig.LONG)
                            .thenCompose(LockHandle::closeAsync));
                    Rig.awaitQueue(c(), pool, 1);
                    return b().semaphore(pool, 3);
                }))
                .hasSize(1);
        large.join().get(30, SECONDS);
    }

    @Test
    default void aPermitRequestBehindOneThatAFreeHolderCanServeIsNeverReported() throws Exception {
        String pool = key();
        String other = key();
        LockHandle free = c().semaphore(pool, 3).acquire(Rig.LONG);
        List<Lockable> held = List.of(a().semaphore(pool, 3), b().mutex(other));

        assertThat(victims(2, held::get, number -> {
                    if (number == 0) {
                        return a().mutex(other);
                    }
                    CompletableFuture<?> large =
                            c().semaphore(pool, 3, 2).acquireAsync(Rig.LONG).thenCompose(LockHandle::closeAsync);
                    Rig.awaitQueue(c(), pool, 1);
                    inThread(() -> {
                        throughout(LONG_ENOUGH, () -> !large.isDone());
                        return free.closeAsync().join();
                    });
                    return b().semaphore(pool, 3);
                }))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    default void aCallThatTriesAnswersNoInADeadlock(boolean asLock) {
        List<String> keys = List.of(key(), key());
        List<Boolean> answers = new CopyOnWriteArrayList<>();
        CyclicBarrier bothHold = new CyclicBarrier(2);
        long start = System.nanoTime();

        inParallel(
                2,
                number -> any(number).mutex(keys.get(number)).run(Rig.LONG, outer -> {
                    bothHold.await();
                    Lockable next = any(number).mutex(keys.get(1 - number));
                    if (!asLock) {
                        Optional<LockHandle> handle = next.tryAcquire(Rig.LONG);
                        answers.add(handle.isPresent());
                        handle.ifPresent(LockHandle::close);
                    } else if (next.asLock().tryLock(30, SECONDS)) {
                        answers.add(true);
                        next.asLock().unlock();
                    } else {
                        answers.add(false);
                    }
                }));

        assertThat(answers).containsExactly(false, true);
        assertThat(Rig.since(start)).isLessThan(Rig.LONG);
    }

    @Test
    default void aReaderThatTriesTheWriteLockIsAnsweredNo() throws InterruptedException {
        String key = key();
        Lock write = a().readWriteLock(key).writeLock();

        a().shared(key).run(Rig.LONG, lease -> {
            assertThat(write.tryLock()).isFalse();
            assertThat(write.tryLock(1, TimeUnit.HOURS)).isFalse();
            assertThat(a().mutex(key).tryAcquire(Duration.ofHours(1))).isEmpty();
            assertThatThrownBy(write::lockInterruptibly).hasMessageContaining("upgrade");
            assertThatThrownBy(() -> a().mutex(key).acquire(Rig.LONG)).hasMessageContaining("upgrade");
        });
    }

    @Test
    default void aChainASemaphoreWithAFreeHolderAndAHandleAreNeverReported() throws Exception {
        List<String> chain = Stream.generate(this::key).limit(7).toList();
        String pool = key();
        String beside = key();
        LockHandle end = a().mutex(chain.get(6)).acquire(Rig.LONG);
        LockHandle permit = c().semaphore(pool, 2).acquire(Rig.LONG);
        List<Lockable> held = new ArrayList<>(List.of(a().semaphore(pool, 2), b().mutex(beside)));
        List<Lockable> wanted = new ArrayList<>(List.of(a().mutex(beside), b().semaphore(pool, 2)));
        for (int link = 0; link < 6; link++) {
            held.add(any(link).mutex(chain.get(link)));
            wanted.add(any(link).mutex(chain.get(link + 1)));
        }
        CompletableFuture<List<LockDeadlockException>> victims = inThread(() -> victims(8, held::get, wanted::get));
        CompletableFuture<Void> closer = inThread(() -> {
            awaitWaiters(a(), 4);
            throughout(LONG_ENOUGH, () -> !victims.isDone());
            permit.close();
            return end.closeAsync().join();
        });
        eventually(() -> exists(chain.get(0)));

        // This thread took the handle at the end of the chain, and now waits for its start.
        a().mutex(chain.get(0)).run(Rig.LONG, lease -> {});

        closer.join();
        assertThat(victims.join()).isEmpty();
    }

    /** Has each thread hold one lock, and then wait for another. A cycle that is not broken in time fails as busy. */
    private List<LockDeadlockException> victims(int threads, IntFunction<Lockable> held, IntFunction<Lockable> wanted) {
        List<LockDeadlockException> victims = new CopyOnWriteArrayList<>();
        CyclicBarrier allHold = new CyclicBarrier(threads);
        inParallel(threads, number -> {
            try {
                held.apply(number).run(Rig.LONG, outer -> {
                    allHold.await();
                    Lockable next = wanted.apply(number);
                    long start = System.nanoTime();
                    try {
                        next.run(Rig.LONG, inner -> {});
                    } catch (LockDeadlockException victim) {
                        assertThat(Rig.since(start)).isLessThan(ofSeconds(2));
                        throw victim;
                    }
                });
            } catch (LockDeadlockException victim) {
                victims.add(victim);
            }
        });
        return victims;
    }
}
