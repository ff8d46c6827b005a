package io.github.redislock.starter;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Lease;
import io.github.redislock.LockDeadlockException;
import io.github.redislock.LockLostException;
import io.github.redislock.Lockable;
import io.github.redislock.RedisLock;
import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.annotation.RedisLocked;
import io.github.redislock.transaction.ReactiveLocks;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import io.r2dbc.spi.ConnectionFactories;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** Reactive transactions, with real R2DBC. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ReactiveCases extends StarterTestBase {

    @EnableTransactionManagement
    static class Service {
        @RedisLocked(value = "k", maxWait = "60s", lease = "900ms")
        public <T> Mono<T> locked(Mono<T> work) {
            return work;
        }

        @RedisLocked(value = "k", maxWait = "60s", lease = "900ms")
        @Transactional
        public <T> Mono<T> inTransaction(Mono<T> work) {
            CurrentLease.get().ensureHeld();
            return work;
        }

        @RedisLocked(value = "k", maxWait = "60s")
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public <T> Mono<T> inNewTransaction(Mono<T> work) {
            return work;
        }
    }

    /** The ways to put a lock and a transaction together. */
    enum Shape {
        ONE_METHOD,
        TRANSACTION_CALLS_METHOD,
        METHOD_CALLS_TRANSACTION,
        TRANSACTION_AROUND_LOCK,
        LOCK_AROUND_TRANSACTION
    }

    private final Database database;
    private ConnectionPool pool;
    private DatabaseClient sql;
    private TransactionalOperator transaction;
    private Service service;
    private RedisLock lock;

    ReactiveCases(Database database) {
        this.database = database;
    }

    @BeforeAll
    void connect() {
        pool = new ConnectionPool(ConnectionPoolConfiguration.builder(ConnectionFactories.get(database.r2dbcUrl()))
                .initialSize(0)
                .maxSize(10)
                .build());
        sql = DatabaseClient.create(pool);
        sql.sql("create table counter as select 0 as n").then().block(LONG);
    }

    @AfterAll
    void disconnect() {
        if (pool != null) {
            pool.dispose();
        }
    }

    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void twoHundredCallsCountTwoHundred(Shape shape) {
        run(() -> {
            Flux.range(0, 200)
                    .flatMap(call -> guard(shape, increment()).subscribeOn(Schedulers.parallel()), 8)
                    .blockLast(LONG);
            assertThat(count()).isEqualTo(200);
            assertThat(held("k")).isFalse();
        });
    }

    @ParameterizedTest
    @EnumSource
    void callsThatReenterSideBySideTakeTurns(Shape shape) {
        run(() -> {
            guard(
                            shape,
                            Flux.range(0, 20)
                                    .flatMap(call -> service.locked(service.locked(increment())))
                                    .then())
                    .block(LONG);
            assertThat(count()).isEqualTo(20);
            assertThat(held("k")).isFalse();
        });
    }

    @Test
    void branchesOfOneTransactionShareItsKeyAndTakeTurns() {
        run(() -> {
            Flux.range(0, 20)
                    .flatMap(call -> service.locked(increment()))
                    .then(Mono.fromRunnable(() -> assertThat(held("k")).isTrue()))
                    .as(transaction::transactional)
                    .block(LONG);
            assertThat(count()).isEqualTo(20);
            assertThat(held("k")).isFalse();
        });
    }

    @Test
    void transactionsSideBySideUnderOneLockWaitForEachOthersCommit() {
        run(() -> {
            service.locked(Flux.range(0, 8)
                            .flatMap(call -> guard(Shape.TRANSACTION_CALLS_METHOD, increment()))
                            .then())
                    .block(LONG);
            assertThat(count()).isEqualTo(8);
        });
    }

    @ParameterizedTest
    @EnumSource
    void aLostLockRollsBack(Shape shape) {
        run(() -> {
            Mono<Void> lose = Mono.deferContextual(context -> Mono.<Void>fromRunnable(() -> {
                        server.call("DEL", "lock:k");
                        eventually(() -> !context.get(Lease.class).isHeld());
                    })
                    .subscribeOn(Schedulers.boundedElastic()));
            Mono<Void> call = guard(shape, increment().then(lose));
            assertThatThrownBy(() -> call.block(LONG)).isInstanceOf(LockLostException.class);
            assertThat(count()).isZero();
        });
    }

    @Test
    void aLockThatIsLostAfterItsMethodReturnedStillRollsBack() {
        run(() -> {
            Mono<Object> call = service.locked(
                            increment().then(Mono.deferContextual(context -> Mono.just(context.get(Lease.class)))))
                    .flatMap(lease -> Mono.create(sink -> {
                        lease.onLost(sink::success);
                        server.call("DEL", "lock:k");
                    }))
                    .as(transaction::transactional);
            assertThatThrownBy(() -> call.block(LONG)).isInstanceOf(LockLostException.class);
            assertThat(count()).isZero();
        });
    }

    @ParameterizedTest
    @EnumSource
    void aLossThatIsFoundAfterTheCommitIsNoException(Shape shape) {
        run(() -> {
            CompletableFuture<Void> told = new CompletableFuture<>();
            Mono<Void> work = Mono.deferContextual(context -> {
                context.get(Lease.class).onLost(() -> told.complete(null));
                return increment().then(afterCommit(Mono.fromRunnable(() -> server.call("DEL", "lock:k"))));
            });
            guard(shape, work).block(LONG);
            assertThat(count()).isOne();
            assertThat(told).succeedsWithin(LONG);
        });
    }

    @ParameterizedTest
    @EnumSource
    void cancellingDuringTheCommitKeepsTheLockUntilItEnds(Shape shape) {
        run(() -> {
            CountDownLatch committing = new CountDownLatch(1);
            Sinks.Empty<Void> slowCommit = Sinks.empty();
            Mono<Void> hook = follow(new TransactionSynchronization() {
                @Override
                public Mono<Void> beforeCompletion() {
                    committing.countDown();
                    return slowCommit.asMono();
                }
            });
            Disposable call = guard(shape, increment().then(hook)).subscribe();
            committing.await();
            call.dispose();
            throughout(ofMillis(200), () -> held("k"));
            slowCommit.tryEmitEmpty().orThrow();
            eventually(ofSeconds(3), () -> !held("k"));
            assertThat(count()).isOne();
        });
    }

    @Test
    void aNewTransactionFreesItsKeyAtItsOwnCommitAndCannotTakeItsCallers() {
        run(() -> {
            Mono<Object> call = service.inNewTransaction(increment())
                    .then(Mono.fromRunnable(() -> assertThat(held("k")).isFalse()))
                    .then(service.locked(increment()))
                    .then(service.inNewTransaction(increment()))
                    .then(Mono.empty())
                    .as(transaction::transactional);
            assertThatThrownBy(() -> call.block(ofSeconds(10))).isInstanceOf(LockDeadlockException.class);
            assertThat(count()).isOne();
            assertThat(held("k")).isFalse();
        });
    }

    private <T> Mono<T> guard(Shape shape, Mono<T> work) {
        Lockable key = lock.mutex("k").renewing(ofMillis(900));
        // More work before the commit, where an early unlock would show.

        Mono<Void> more = Mono.delay(ofMillis(1)).then();
        return switch (shape) {
            case ONE_METHOD -> service.inTransaction(work);
            case TRANSACTION_CALLS_METHOD ->
                transaction.transactional(service.locked(work).switchIfEmpty(more.then(Mono.empty())));
            case METHOD_CALLS_TRANSACTION -> service.locked(transaction.transactional(work));
            case TRANSACTION_AROUND_LOCK ->
                transaction.transactional(
                        ReactiveLocks.mono(key, LONG, lease -> work).switchIfEmpty(more.then(Mono.empty())));
            case LOCK_AROUND_TRANSACTION -> ReactiveLocks.mono(key, LONG, lease -> transaction.transactional(work));
        };
    }

    private static Mono<Void> afterCommit(Mono<Void> action) {
        return follow(new TransactionSynchronization() {
            @Override
            public Mono<Void> afterCommit() {
                return action;
            }
        });
    }

    private static Mono<Void> follow(TransactionSynchronization synchronization) {
        return TransactionSynchronizationManager.forCurrentTransaction()
                .doOnNext(manager -> manager.registerSynchronization(synchronization))
                .then();
    }

    private Mono<Void> increment() {
        return read().delayElement(ofMillis(1))
                .flatMap(n ->
                        sql.sql("update counter set n = :n").bind("n", n + 1).then());
    }

    private Mono<Integer> read() {
        return sql.sql("select n from counter")
                .map(row -> row.get(0, Integer.class))
                .one();
    }

    private int count() {
        return read().block(LONG);
    }

    private void run(ThrowingCallable test) {
        sql.sql("update counter set n = 0").then().block(LONG);
        R2dbcTransactionManager manager = new R2dbcTransactionManager(pool);
        transaction = TransactionalOperator.create(manager);
        app.withBean(Service.class)
                .withBean(R2dbcTransactionManager.class, () -> manager)
                .run(context -> {
                    service = context.getBean(Service.class);
                    lock = context.getBean(RedisLock.class);
                    test.call();
                });
    }
}
