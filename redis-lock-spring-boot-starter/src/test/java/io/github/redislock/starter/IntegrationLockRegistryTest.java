package io.github.redislock.starter;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inParallel;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.LockLostException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.adapter.IntegrationLockRegistry;
import io.github.redislock.strategy.InMemoryRedisLock;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.integration.aggregator.AggregatingMessageHandler;
import org.springframework.integration.aggregator.DefaultAggregatingMessageGroupProcessor;
import org.springframework.integration.channel.QueueChannel;
import org.springframework.integration.config.EnableIntegration;
import org.springframework.integration.store.SimpleMessageStore;
import org.springframework.integration.support.MessageBuilder;
import org.springframework.integration.support.leader.LockRegistryLeaderInitiator;
import org.springframework.integration.support.locks.LockRegistry;
import org.springframework.integration.util.UUIDConverter;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageHandler;

/** Compiled against Spring Integration 6, and run on 7 as well. */
class IntegrationLockRegistryTest extends StarterTestBase {

    @AutoClose
    final InMemoryRedisLock here = new InMemoryRedisLock();

    @AutoClose
    final InMemoryRedisLock there = here.anotherProcess();

    final LockRegistry registry = new IntegrationLockRegistry(here);

    @EnableIntegration
    static class Flow {
        @Bean
        LockRegistry lockRegistry(RedisLock lock) {
            return new IntegrationLockRegistry(lock);
        }

        @Bean
        AggregatingMessageHandler aggregator(LockRegistry registry, SimpleMessageStore store, QueueChannel orders) {
            AggregatingMessageHandler aggregator =
                    new AggregatingMessageHandler(new DefaultAggregatingMessageGroupProcessor(), store);
            aggregator.setLockRegistry(registry);
            aggregator.setOutputChannel(orders);
            return aggregator;
        }
    }

    @Test
    void aggregatorsInTwoApplicationsReleaseEachGroupOnceAndWhole() {
        SimpleMessageStore store = new SimpleMessageStore();
        QueueChannel orders = new QueueChannel();
        var instance = app.withBean(SimpleMessageStore.class, () -> store)
                .withBean("orders", QueueChannel.class, () -> orders)
                .withUserConfiguration(Flow.class);
        instance.run(one -> instance.run(two -> {
            String key = UUIDConverter.getUUID("held").toString();
            takeElsewhere(key);
            CompletableFuture<Boolean> waiting = inThread(() -> send(one, "held", 1, 1));
            throughout(ofMillis(200), () -> !waiting.isDone());
            server.call("DEL", "lock:" + key);
            assertThat(orders.receive(30_000).getPayload()).isEqualTo(List.of(1));

            inParallel(
                    4,
                    part -> IntStream.range(0, 20)
                            .forEach(order -> send(part % 2 == 0 ? one : two, order, part + 1, 4)));
            assertThat(orders.clear())
                    .hasSize(20)
                    .allSatisfy(order -> assertThat(new ArrayList<Object>((List<?>) order.getPayload()))
                            .containsExactlyInAnyOrder(1, 2, 3, 4));
        }));
    }

    @Test
    void theLeaderInitiatorElectsOneLeaderWhoStepsDownWhenItYieldsOrLosesItsLease() {
        LockRegistryLeaderInitiator first = candidate(here);
        LockRegistryLeaderInitiator second = candidate(there);
        try {
            first.start();
            eventually(() -> leads(first));
            second.start();
            throughout(ofMillis(200), () -> leads(first) && !leads(second));

            first.getContext().yield();
            eventually(() -> leads(second) && !leads(first));

            there.setReachable(false);
            here.advance(ofMinutes(1));
            eventually(() -> leads(first) && !leads(second));

            there.setReachable(true);
            first.stop();
            eventually(() -> leads(second));
        } finally {
            first.destroy();
            second.destroy();
        }
    }

    @Test
    void aLeaderThatLosesItsLeaseHoldsTheKeyAgainBeforeItLeadsOn() {
        LockRegistryLeaderInitiator only = candidate(here);
        try {
            only.start();
            eventually(() -> leads(only));
            here.revoke(only.getContext().getRole());
            eventually(() -> leads(only) && here.admin().holders() == 1);
            throughout(ofMillis(200), () -> here.admin().holders() == 1 || !leads(only));
        } finally {
            only.destroy();
        }
    }

    @Test
    void aLockBelongsToItsThreadAndIsReenteredThroughAnyObtainedCopy() {
        assertThat(registry.obtain("k").tryLock()).isTrue();
        assertThat(registry.obtain("k").tryLock()).isTrue();
        assertThat(inThread(() -> registry.obtain("k").tryLock()).join()).isFalse();
        assertThatThrownBy(CompletableFuture.runAsync(registry.obtain("k")::unlock)::join)
                .hasCauseInstanceOf(IllegalMonitorStateException.class);

        registry.obtain("k").unlock();
        Thread.currentThread().interrupt();
        assertThatThrownBy(registry.obtain("k")::lockInterruptibly).isInstanceOf(InterruptedException.class);
        here.advance(ofMinutes(5));
        assertThat(isFree("k")).isFalse();
        registry.obtain("k").unlock();
        assertThat(isFree("k")).isTrue();
        assertThatThrownBy(registry.obtain("k")::unlock).isInstanceOf(IllegalMonitorStateException.class);
    }

    record Order(int id) {}

    @Test
    void aKeyIsItsText() throws InterruptedException {
        for (Object key : List.of(UUID.randomUUID(), 42, 42L, new Order(7), MILLISECONDS)) {
            registry.executeLocked(key, () -> {
                assertThat(isFree(key.toString())).isFalse();
                assertThat(inThread(() -> registry.obtain(key.toString()).tryLock())
                                .join())
                        .isFalse();
            });
            assertThat(isFree(key.toString())).isTrue();
        }
    }

    @Test
    void aKeyWithNoTextOfItsOwnIsRefused() {
        for (Object key : new Object[] {null, " ", "k".repeat(5000), new Object(), new byte[] {1}}) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> registry.obtain(key))
                    .withMessageStartingWith("lockKey must");
        }
        assertThatIllegalArgumentException().isThrownBy(() -> new IntegrationLockRegistry(null));
        assertThatIllegalArgumentException().isThrownBy(() -> new IntegrationLockRegistry(here, null));
    }

    @Test
    void executeLockedReturnsThrowsTimesOutAndIsInterrupted() throws Exception {
        assertThat(registry.<Boolean, RuntimeException>executeLocked("k", () -> isFree("k")))
                .isFalse();
        IOException failure = new IOException();
        assertThatThrownBy(() -> registry.executeLocked("k", () -> {
                    throw failure;
                }))
                .isSameAs(failure);
        assertThat(there.tryLock("k", "other", 60_000)).isTrue();

        assertThatThrownBy(() -> registry.executeLocked("k", ofMillis(20), () -> "ran"))
                .isInstanceOf(TimeoutException.class);
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> registry.executeLocked("k", () -> "ran")).isInstanceOf(InterruptedException.class);
    }

    @Test
    void aLostLeaseAndAnOutageAreExceptions() {
        Lock lock = registry.obtain("k");
        assertThat(lock.tryLock()).isTrue();
        here.revoke("k");
        assertThatThrownBy(lock::tryLock).isInstanceOf(LockLostException.class);
        assertThatThrownBy(lock::unlock).isInstanceOf(LockLostException.class);

        here.setReachable(false);
        assertThatThrownBy(lock::tryLock).isInstanceOf(LockUnavailableException.class);
    }

    @Test
    void withAnOldRegistryItHoldsBothLocksOrNeither() throws InterruptedException {
        ReentrantLock old = new ReentrantLock();
        Lock both = new IntegrationLockRegistry(here, key -> old).obtain("k");
        both.lockInterruptibly();
        assertThat(both.tryLock(Long.MAX_VALUE, MILLISECONDS)).isTrue();
        both.unlock();
        assertThat(List.of(old.isLocked(), isFree("k"))).containsExactly(true, false);
        both.unlock();
        assertThat(List.of(old.isLocked(), isFree("k"))).containsExactly(false, true);

        there.tryLock("k", "other", 60_000);
        assertThat(List.of(both.tryLock(), both.tryLock(10, MILLISECONDS), old.isLocked()))
                .containsOnly(false);
        there.releaseLock("k", "other");

        inThread(old::tryLock).join();
        assertThat(List.of(both.tryLock(), both.tryLock(10, MILLISECONDS))).containsOnly(false);
        assertThat(isFree("k")).isTrue();

        Thread waiter = Thread.currentThread();
        inThread(() -> {
            eventually(old::hasQueuedThreads);
            waiter.interrupt();
            return null;
        });
        assertThatThrownBy(both::lockInterruptibly).isInstanceOf(InterruptedException.class);
        assertThat(isFree("k")).isTrue();
    }

    @Test
    void theLossOfEitherLockIsReportedAndTheOtherIsReleased() {
        ReentrantLock old = new ReentrantLock();
        Lock both = new IntegrationLockRegistry(here, key -> old).obtain("k");
        assertThat(both.tryLock()).isTrue();
        here.revoke("k");
        assertThatThrownBy(both::unlock).isInstanceOf(LockLostException.class);
        assertThat(old.isLocked()).isFalse();

        assertThat(both.tryLock()).isTrue();
        old.unlock();
        inThread(old::tryLock).join();
        assertThatThrownBy(both::tryLock).isInstanceOf(LockLostException.class);
        assertThatThrownBy(both::unlock).isInstanceOf(IllegalMonitorStateException.class);
        assertThat(isFree("k")).isTrue();
    }

    private boolean isFree(String key) {
        return there.tryLock(key, "probe", 60_000) && there.releaseLock(key, "probe");
    }

    private static boolean send(ApplicationContext instance, Object order, int part, int parts) {
        Message<Integer> message = MessageBuilder.withPayload(part)
                .setCorrelationId(order)
                .setSequenceNumber(part)
                .setSequenceSize(parts)
                .build();
        instance.getBean("aggregator", MessageHandler.class).handleMessage(message);
        return true;
    }

    private static LockRegistryLeaderInitiator candidate(RedisLock lock) {
        LockRegistryLeaderInitiator candidate = new LockRegistryLeaderInitiator(new IntegrationLockRegistry(lock));
        candidate.setHeartBeatMillis(20);
        return candidate;
    }

    private static boolean leads(LockRegistryLeaderInitiator candidate) {
        return candidate.getContext().isLeader();
    }
}
