package io.github.redislock.starter;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.redislock.Lease;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockDeadlockException;
import io.github.redislock.LockLostException;
import io.github.redislock.RedisLock;
import io.github.redislock.annotation.RedisLocked;
import io.github.redislock.transaction.ReactiveLocks;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.MDC;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

class AsynchronousAnnotationTest extends StarterTestBase {

    @EnableAsync
    static class Service {
        @RedisLocked(value = "k", maxWait = "30s")
        public CompletableFuture<String> stage(Supplier<CompletableFuture<String>> work) {
            return work.get();
        }

        @RedisLocked(value = "k", maxWait = "30s")
        public Mono<String> mono(Mono<String> work) {
            return work;
        }

        @RedisLocked(value = "k", maxWait = "0", lease = "900ms")
        public Flux<String> flux(Flux<String> work) {
            return work;
        }

        @RedisLocked("k")
        public Mono<Void> assembling(Runnable body) {
            body.run();
            return Mono.never();
        }

        @Async
        @RedisLocked("k")
        public CompletableFuture<String> thread() {
            return CompletableFuture.completedFuture(Thread.currentThread().getName());
        }
    }

    final ApplicationContextRunner withService = app.withBean(Service.class);

    @ParameterizedTest
    @ValueSource(strings = {"completes", "fails", "cancelled"})
    void aFutureHoldsTheLockUntilItEnds(String end) {
        withService.run(context -> {
            CompletableFuture<String> work = new CompletableFuture<>();
            CountDownLatch called = new CountDownLatch(1);
            CompletableFuture<String> result = context.getBean(Service.class).stage(() -> {
                called.countDown();
                return work;
            });
            called.await();
            throughout(ofMillis(100), () -> held("k"));
            switch (end) {
                case "completes" -> {
                    work.complete("done");
                    assertThat(result.join()).isEqualTo("done");
                }
                case "fails" -> {
                    work.completeExceptionally(new IOException());
                    assertThatThrownBy(result::join).hasCauseInstanceOf(IOException.class);
                }
                default -> {
                    result.cancel(true);
                    throughout(ofMillis(200), () -> held("k")); // Cancelling a future does not stop the work behind it.
                    work.complete("done after all");
                    eventually(() -> !held("k"));
                }
            }
            assertThat(held("k")).isFalse();
        });
    }

    @Test
    void aMonoLocksForEachSubscriptionAndBlocksNoEventLoop() {
        withService.run(context -> {
            Sinks.One<String> work = Sinks.one();
            Mono<String> locked = context.getBean(Service.class).mono(work.asMono());
            assertThat(held("k")).isFalse();
            var loop = Schedulers.newSingle("loop");
            CompletableFuture<String> first = locked.subscribeOn(loop).toFuture();
            CompletableFuture<String> second = locked.subscribeOn(loop).toFuture();
            LockAdmin admin = (LockAdmin) context.getBean(RedisLock.class);
            eventually(() -> held("k") && admin.waiters() == 1);
            assertThat(Mono.just("free").subscribeOn(loop).block(ofSeconds(5))).isEqualTo("free");
            work.tryEmitValue("done").orThrow();
            assertThat(first.join() + second.join()).isEqualTo("donedone");
            assertThat(held("k")).isFalse();
            loop.dispose();
        });
    }

    @Test
    void cancellingASubscriptionWithdrawsOrReleases() {
        withService.run(context -> {
            Mono<String> endless = context.getBean(Service.class).mono(Mono.never());
            LockAdmin admin = (LockAdmin) context.getBean(RedisLock.class);
            Disposable holder = endless.subscribe();
            Disposable waiter = endless.subscribe();
            eventually(() -> held("k") && admin.waiters() == 1);
            waiter.dispose();
            holder.dispose();
            eventually(ofSeconds(3), () -> !held("k") && admin.waiters() + admin.holders() == 0);
        });
    }

    @Test
    void busyErrorsAndLossReachTheSubscriber() {
        withService.run(context -> {
            Service service = context.getBean(Service.class);
            assertThat(service.flux(Flux.deferContextual(
                                    view -> Flux.just(view.get(Lease.class).key())))
                            .blockLast())
                    .isEqualTo("k");
            assertThatThrownBy(service.flux(Flux.error(new ArithmeticException()))::blockLast)
                    .isInstanceOf(ArithmeticException.class);
            AtomicBoolean cancelled = new AtomicBoolean();
            Flux<String> losing =
                    Flux.<String>never().doOnSubscribe(s -> takeElsewhere("k")).doOnCancel(() -> cancelled.set(true));
            assertThatThrownBy(() -> service.flux(losing).blockLast(LONG)).isInstanceOf(LockLostException.class);
            assertThat(cancelled).isTrue();
            assertThatThrownBy(service.flux(Flux.just("ran"))::blockLast).isInstanceOf(LockBusyException.class);
        });
    }

    @Test
    void cancellingWhileTheMethodItselfRunsDoesNotReleaseUnderIt() {
        withService.run(context -> {
            CompletableFuture<Disposable> subscription = new CompletableFuture<>();
            CompletableFuture<Throwable> checked = new CompletableFuture<>();
            subscription.complete(context.getBean(Service.class)
                    .assembling(() -> {
                        subscription.join().dispose();
                        checked.complete(catchThrowable(() -> throughout(ofMillis(200), () -> held("k"))));
                    })
                    .subscribeOn(Schedulers.boundedElastic())
                    .subscribe());
            assertThat(checked.get(30, SECONDS)).isNull();
            eventually(ofSeconds(3), () -> !held("k"));
        });
    }

    @Test
    void aCycleOfSubscriptionsIsADeadlock() {
        withService.run(context -> {
            RedisLock lock = context.getBean(RedisLock.class);
            Mono<Void> bothHold = Mono.<Void>fromRunnable(() -> eventually(() -> held("a") && held("b")))
                    .subscribeOn(Schedulers.boundedElastic());
            BiFunction<String, String, Mono<String>> transfer = (from, to) -> ReactiveLocks.<String>mono(
                            lock.mutex(from),
                            LONG,
                            outer ->
                                    bothHold.then(ReactiveLocks.mono(lock.mutex(to), LONG, inner -> Mono.just("done"))))
                    .onErrorReturn(LockDeadlockException.class, "gave up");
            assertThat(Flux.merge(transfer.apply("a", "b"), transfer.apply("b", "a"))
                            .collectList()
                            .block(ofSeconds(10)))
                    .containsExactlyInAnyOrder("done", "gave up");
        });
    }

    @Test
    void cancellingAWaitIsSilent() {
        withService.run(context -> {
            List<Throwable> dropped = new CopyOnWriteArrayList<>();
            Hooks.onErrorDropped(dropped::add);
            try {
                takeElsewhere("k");
                LockAdmin admin = context.getBean(RedisLock.class).admin();
                Disposable waiter =
                        context.getBean(Service.class).mono(Mono.never()).subscribe();
                eventually(() -> admin.waiters() == 1);
                waiter.dispose();
                throughout(ofMillis(200), dropped::isEmpty);
                assertThat(admin.waiters()).isZero();
            } finally {
                Hooks.resetOnErrorDropped();
            }
        });
    }

    @Test
    void aNestedCallOnTheSameKeyReenters() {
        withService.run(context -> {
            Service service = context.getBean(Service.class);
            assertThat(service.mono(service.flux(Flux.just("mono")).single()).block(ofSeconds(5)))
                    .isEqualTo("mono");
            assertThat(service.stage(() -> service.stage(() -> CompletableFuture.completedFuture("stage"))))
                    .succeedsWithin(ofSeconds(5));
            assertThat(held("k")).isFalse();
        });
    }

    @Test
    void aFuturesBodyKeepsTheCallersLoggingAndSecurityContext() {
        withService.run(context -> {
            MDC.put("request", "7");
            SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("buyer", ""));
            try {
                CompletableFuture<String> seen = context.getBean(Service.class)
                        .stage(() -> CompletableFuture.completedFuture(MDC.get("request") + " "
                                + SecurityContextHolder.getContext()
                                        .getAuthentication()
                                        .getName()));
                assertThat(seen.join()).isEqualTo("7 buyer");
            } finally {
                MDC.clear();
                SecurityContextHolder.clearContext();
            }
            assertThat(context.getBean(Service.class)
                            .stage(() -> CompletableFuture.completedFuture(MDC.get("request")))
                            .join())
                    .isNull();
        });
    }

    @Test
    void aFuturesBodyNeverRunsAsAnEarlierCallersTenant() {
        InheritableThreadLocal<String> tenant = new InheritableThreadLocal<>();
        withService.run(context -> {
            for (int call = 0; call < 20; call++) {
                tenant.set("tenant " + call);
                String seen = context.getBean(Service.class)
                        .stage(() -> CompletableFuture.completedFuture(tenant.get()))
                        .join();
                assertThat(seen).isIn(null, tenant.get());
            }
        });
    }

    @Test
    void anAsyncMethodStaysOnItsExecutor() {
        withService.run(context ->
                assertThat(context.getBean(Service.class).thread().join()).startsWith("task-"));
    }
}
