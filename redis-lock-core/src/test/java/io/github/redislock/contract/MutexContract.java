package io.github.redislock.contract;

import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.LockHandle;
import io.github.redislock.LockLostException;
import io.github.redislock.support.Occupancy;
import io.github.redislock.support.Rig;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

interface MutexContract extends Fleet {

    @Test
    default void oneHolderAtATimeWithRisingTokens() {
        String key = key();
        Occupancy occupancy = new Occupancy();
        List<Long> tokens = new CopyOnWriteArrayList<>();
        inParallel(12, thread -> {
            for (int i = 0; i < 20; i++) {
                any(thread).mutex(key).run(Rig.LONG, lease -> {
                    tokens.add(lease.fencingToken());
                    occupancy.visit();
                });
            }
        });
        assertThat(occupancy.most()).isOne();
        assertThat(tokens).hasSize(240).isSorted().doesNotHaveDuplicates();
        assertThat(exists(key)).isFalse();
    }

    @Test
    default void processesAreServedInOrder() throws Exception {
        String key = key();
        LockHandle first = a().mutex(key).acquire(Rig.LONG);
        CompletableFuture<LockHandle> second = c().mutex(key).acquireAsync(Rig.LONG);
        Rig.awaitQueue(a(), key, 1);
        CompletableFuture<LockHandle> third = b().mutex(key).acquireAsync(Rig.LONG);
        Rig.awaitQueue(a(), key, 2);
        CompletableFuture<LockHandle> fourth = a().mutex(key).acquireAsync(Rig.LONG);

        first.close();
        assertThat(a().tryLock(key, "barging", 1000)).isFalse();
        second.join().close();
        third.join().close();
        fourth.join().close();
        assertThat(Stream.of(second, third, fourth)
                        .map(handle -> handle.join().fencingToken())
                        .toList())
                .isSorted();
    }

    @Test
    default void threadsAreServedInOrder() throws Exception {
        String key = key();
        LockHandle holder = b().mutex(key).acquire(Rig.LONG);
        List<Integer> order = new CopyOnWriteArrayList<>();
        List<CompletableFuture<Void>> waits = IntStream.range(0, 40)
                .mapToObj(number -> a().mutex(key).acquireAsync(Rig.LONG).thenCompose(handle -> {
                    order.add(number);
                    return handle.closeAsync();
                }))
                .toList();
        holder.close();
        waits.forEach(CompletableFuture::join);
        assertThat(order).hasSize(40).isSorted();
    }

    @Test
    default void aWaiterThatGivesUpLeavesTheQueue() throws Exception {
        String key = key();
        LockHandle holder = a().mutex(key).acquire(Rig.LONG);
        assertThat(b().mutex(key).tryAcquire(ofMillis(100))).isEmpty();
        holder.close();
        assertThat(c().tryLock(key, "next", 1000)).isTrue();
    }

    @Test
    default void aLocalWaiterProceedsWhenALocalLeaseEnds() throws Exception {
        String key = key();
        LockHandle stuck = a().mutex(key).expiringAfter(ofMillis(400)).acquire(Rig.LONG);
        try (LockHandle next = a().mutex(key).acquire(ofSeconds(5))) {
            assertThat(stuck.isHeld()).isFalse();
            assertThatThrownBy(stuck::close).isInstanceOf(LockLostException.class);
            assertThat(b().mutex(key).tryAcquire()).isEmpty();
            assertThat(next.fencingToken()).isGreaterThan(stuck.fencingToken());
        }
    }

    @Test
    default void aHandleDoesNotReenterAndMayChangeThreads() throws Exception {
        String key = key();
        LockHandle handle = a().mutex(key).acquire(Duration.ofSeconds(Long.MAX_VALUE));
        assertThat(a().mutex(key).tryAcquire()).isEmpty();
        inParallel(2, thread -> handle.close());
        assertThat(handle.isHeld()).isFalse();
        assertThat(exists(key)).isFalse();
    }

    @Test
    default void aMinimumHoldOutlastsTheRelease() {
        String key = key();
        long start = System.nanoTime();
        a().mutex(key).holdingAtLeast(ofMillis(700)).run(Rig.LONG, lease -> {});
        assertThat(Rig.admin(a()).holders()).isZero();
        a().mutex(key).run(ofSeconds(5), lease -> assertThat(Rig.since(start)).isGreaterThanOrEqualTo(ofMillis(699)));
    }
}
