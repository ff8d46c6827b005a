package io.github.redislock.contract;

import static io.github.redislock.testkit.Conditions.eventually;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Leadership;
import io.github.redislock.Lease;
import io.github.redislock.LockLostException;
import io.github.redislock.LockedAction;
import io.github.redislock.support.Rig;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

interface LeadershipContract extends Fleet {

    @Test
    default void oneLeadsAndACleanStopHandsOverWithinASecond() {
        String key = key();
        AtomicInteger working = new AtomicInteger();
        LockedAction<InterruptedException> work = lease -> {
            working.incrementAndGet();
            try {
                new CountDownLatch(1).await();
            } finally {
                working.decrementAndGet();
            }
        };
        Leadership first = a().lead(key, work);
        eventually(() -> working.get() == 1);
        try (Leadership second = b().lead(key, work)) {
            Rig.awaitQueue(c(), key, 1);
            assertThat(first.isLeader() && !second.isLeader()).isTrue();
            assertThat(second.leader().orElseThrow().application()).isEqualTo("a");

            first.close();

            assertThat(first.isLeader()).isFalse();
            eventually(ofSeconds(1), second::isLeader);
            assertThat(first.leader().orElseThrow().application()).isEqualTo("b");
            assertThat(working.get()).isLessThan(2);
        }
        assertThat(first.leader()).isEmpty();
    }

    @Test
    default void aDeposedLeaderIsInterruptedAndOneThatFailsStandsAgain() {
        String key = key();
        List<String> terms = new CopyOnWriteArrayList<>();
        try (Leadership leadership = a().lead(key, lease -> {
            terms.add(Thread.currentThread().isInterrupted() ? "stale interrupt" : "began");
            if (terms.size() == 2) {
                throw new IOException("the work failed");
            }
            new CountDownLatch(1).await();
        })) {
            eventually(() -> terms.size() == 1);
            c().admin().forceRelease(key);
            eventually(() -> terms.size() == 3 && leadership.isLeader());
        }
        assertThat(terms).containsOnly("began");
    }

    @Test
    default void aClosedLeaderIsToldAndKeepsTheKeyUntilItsWorkEnds() {
        String key = key();
        CompletableFuture<Lease> term = new CompletableFuture<>();
        CompletableFuture<Void> deafCall = new CompletableFuture<>();
        Leadership leadership = a().lead(key, lease -> {
            term.complete(lease);
            deafCall.join();
        });
        CompletableFuture<Long> told = Rig.lossOf(term.join());

        try {
            leadership.close();

            assertThat(term.join().isHeld()).isFalse();
            assertThatThrownBy(term.join()::ensureHeld).isInstanceOf(LockLostException.class);
            assertThat(told).succeedsWithin(Rig.LONG);
            assertThat(b().mutex(key).tryAcquire()).isEmpty();
        } finally {
            deafCall.complete(null);
        }
        assertThat(b().mutex(key).call(Rig.LONG, Lease::isHeld)).isTrue();
    }
}
