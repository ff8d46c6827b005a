package io.github.redislock.starter;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Leadership;
import io.github.redislock.Lease;
import io.github.redislock.LockHandle;
import io.github.redislock.LockLostException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.Lockable;
import io.github.redislock.LockedFunction;
import io.github.redislock.RedisLock;
import jakarta.annotation.PreDestroy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Shutdown waits for running work, and for nothing else. */
class ShutdownTest extends StarterTestBase {

    @Test
    void runningWorkKeepsItsLeaseAndItsRedisUntilItFinishes() {
        app.withPropertyValues("lock.lease=900ms").run(context -> {
            StringRedisTemplate redis = context.getBean(StringRedisTemplate.class);
            RedisLock lock = context.getBean(RedisLock.class);
            CompletableFuture<Void> closed = lock.mutex("k").call(LONG, lease -> {
                CompletableFuture<Void> closing = CompletableFuture.runAsync(context::close);
                throughout(ofMillis(1500), () -> lease.isHeld() && redis.hasKey("lock:k") && !closing.isDone());
                return closing;
            });
            assertThat(closed).succeedsWithin(ofSeconds(10));
            assertThat(held("k")).isFalse();
        });
    }

    @Test
    void aBoundedWaitRunsItsCourseAndAnEndlessOneFails() {
        app.run(context -> {
            RedisLock lock = context.getBean(RedisLock.class);
            takeElsewhere("k");
            CompletableFuture<Boolean> bounded = inThread(() -> lock.mutex("k").call(ofSeconds(20), Lease::isHeld));
            CompletableFuture<LockHandle> tooLong = lock.mutex("k").acquireAsync(Duration.ofHours(1));
            CompletableFuture<Boolean> endless =
                    inThread(() -> lock.mutex("k").asLock().tryLock(Long.MAX_VALUE, SECONDS));
            eventually(() -> lock.admin().waiters() == 3);

            CompletableFuture<Void> closed = CompletableFuture.runAsync(context::close);

            assertThatThrownBy(endless::join).hasCauseInstanceOf(LockUnavailableException.class);
            assertThatThrownBy(tooLong::join).hasCauseInstanceOf(LockUnavailableException.class);
            throughout(ofMillis(300), () -> !bounded.isDone() && !closed.isDone());
            server.call("DEL", "lock:k");
            assertThat(bounded.join()).isTrue();
            assertThat(closed).succeedsWithin(ofSeconds(10));
        });
    }

    @Test
    void aLeaderOutlastsMaxHoldAndDoesNotStallShutdown() {
        app.withPropertyValues("lock.max-hold=100ms").run(context -> {
            AtomicInteger terms = new AtomicInteger();
            Leadership leadership = context.getBean(RedisLock.class).lead("k", lease -> {
                terms.incrementAndGet();
                new CountDownLatch(1).await();
            });
            eventually(leadership::isLeader);
            throughout(ofMillis(400), leadership::isLeader);

            context.stop();
            assertThat(held("k")).isFalse();
            context.start();
            eventually(() -> terms.get() == 2);

            assertThat(CompletableFuture.runAsync(context::close)).succeedsWithin(ofSeconds(5));
            assertThat(held("k")).isFalse();
        });
    }

    /** It looks the lock up, so Spring does not know that it depends on it. */
    @RequiredArgsConstructor
    static class Keeper {
        private final ObjectProvider<RedisLock> locks;
        private final List<String> done;
        LockHandle handle;

        @PreDestroy
        void stop() {
            handle.close();
            done.add(locks.getObject().mutex("busy").call(LONG, Lease::key));
        }
    }

    @Test
    void aBeanClosesItsHandleAndStillWaitsForLocksAsItIsDestroyed() {
        List<String> done = new ArrayList<>();
        app.withInitializer(context -> ((GenericApplicationContext) context)
                        .registerBean(Keeper.class, () -> new Keeper(context.getBeanProvider(RedisLock.class), done)))
                .run(context -> {
                    context.getBean(Keeper.class).handle =
                            context.getBean(RedisLock.class).mutex("k").acquire(LONG);
                    server.call("SET", "lock:busy", "another process", "PX", 500);
                    assertThat(CompletableFuture.runAsync(context::close)).succeedsWithin(ofSeconds(10));
                });
        assertThat(done).containsExactly("busy");
        assertThat(held("k")).isFalse();
    }

    @Test
    void aHandleThatAThreadIsStillUsingIsWaitedForLast() {
        app.withPropertyValues("lock.lease=900ms").run(context -> {
            LockHandle handle = context.getBean(RedisLock.class).mutex("k").acquire(LONG);
            CompletableFuture<Void> closed = CompletableFuture.runAsync(context::close);
            throughout(ofMillis(1500), () -> handle.isHeld() && !closed.isDone());
            handle.close();
            assertThat(closed).succeedsWithin(ofSeconds(10));
        });
    }

    @Test
    void aHolderThatOutlastsTheShutdownTimeoutIsTold() {
        app.withPropertyValues("spring.lifecycle.timeout-per-shutdown-phase=200ms")
                .run(context -> {
                    LockHandle holder =
                            context.getBean(RedisLock.class).mutex("k").acquire(LONG);
                    context.close();
                    assertThatThrownBy(holder::close).isInstanceOf(LockLostException.class);
                });
    }

    /** That is how Spring takes a CRaC or SnapStart snapshot, and restores it. */
    @Test
    void stoppingClosesTheSocketsAndStartingAgainGivesNewOwnerIds() {
        app.run(context -> {
            Lockable lock = context.getBean(RedisLock.class).mutex("k");
            LockedFunction<String, RuntimeException> process =
                    lease -> server.call("GET", "lock:k").toString().replaceAll("\\|\\d+$", "");
            String before = lock.call(LONG, process);

            context.stop();
            eventually(() -> server.info("connected_clients").equals("1"));
            context.start();

            assertThat(lock.call(Duration.ZERO, process)).startsWith("rl1|").isNotEqualTo(before);
        });
    }
}
