package io.github.redislock.starter;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Lease;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockLostException;
import io.github.redislock.Lockable;
import io.github.redislock.RedisLock;
import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.annotation.RedisLocked;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;
import org.h2.jdbcx.JdbcConnectionPool;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

class TransactionTest extends StarterTestBase {

    @RequiredArgsConstructor
    static class Counter {
        private final JdbcTemplate jdbc;

        @RedisLocked(value = "row", maxWait = "30s", lease = "900ms")
        @Transactional
        public void add(Consumer<Lease> then) {
            increment(jdbc);
            then.accept(CurrentLease.get());
        }
    }

    @AutoClose("dispose")
    final JdbcConnectionPool database = JdbcConnectionPool.create("jdbc:h2:mem:" + UUID.randomUUID(), "", "");

    final JdbcTemplate jdbc = new JdbcTemplate(database);
    final JdbcTransactionManager manager = new JdbcTransactionManager(database);
    final TransactionTemplate transaction = new TransactionTemplate(manager);
    final ApplicationContextRunner withCounter =
            app.withBean(Counter.class, jdbc).withBean(JdbcTransactionManager.class, () -> manager);

    @BeforeEach
    void createRow() {
        database.setMaxConnections(60);
        jdbc.execute("create table counter as select 0 n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"same method", "in a caller", "run inside", "run around"})
    void fiftyThreadsAddFifty(String placement) {
        withCounter.run(context -> {
            Counter counter = context.getBean(Counter.class);
            Lockable row = context.getBean(RedisLock.class).mutex("row");
            inParallel(50, thread -> {
                switch (placement) {
                    case "same method" -> counter.add(lease -> {});
                    case "in a caller" -> inTransaction(() -> counter.add(lease -> {}));
                    case "run inside" -> inTransaction(() -> row.run(LONG, lease -> increment(jdbc)));
                    default -> row.run(LONG, lease -> inTransaction(() -> increment(jdbc)));
                }
            });
            assertThat(count()).isEqualTo(50);
            assertThat(held("row")).isFalse();
        });
    }

    @Test
    void theSameTransactionRetakesTheKeyButAnotherDoesNot() {
        withCounter.run(context -> {
            Lockable row = context.getBean(RedisLock.class).mutex("row");
            TransactionTemplate separate = new TransactionTemplate(manager);
            separate.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
            transaction.executeWithoutResult(status -> {
                long token = row.call(LONG, Lease::fencingToken);
                assertThat(held("row")).isTrue();
                assertThatThrownBy(() -> separate.execute(inner -> row.call(Duration.ZERO, Lease::key)))
                        .isInstanceOf(LockBusyException.class);
                assertThat(row.call(Duration.ZERO, Lease::fencingToken)).isEqualTo(token);
                status.setRollbackOnly();
            });
            assertThat(held("row")).isFalse();
        });
    }

    @Test
    void aHandleStillReleasesAtOnce() {
        withCounter.run(context -> inTransaction(() -> {
            context.getBean(RedisLock.class)
                    .mutex("row")
                    .tryAcquire()
                    .orElseThrow()
                    .close();
            assertThat(held("row")).isFalse();
        }));
    }

    @ParameterizedTest
    @ValueSource(strings = {"same method", "in a caller", "run around"})
    void aLostLockRollsBack(String placement) {
        withCounter.run(context -> {
            Counter counter = context.getBean(Counter.class);
            assertThatThrownBy(() -> {
                        switch (placement) {
                            case "same method" -> counter.add(this::lose);
                            case "in a caller" ->
                                inTransaction(() -> {
                                    AtomicReference<Lease> lease = new AtomicReference<>();
                                    counter.add(lease::set);
                                    lose(lease.get());
                                });
                            default ->
                                context.getBean(RedisLock.class)
                                        .mutex("row")
                                        .renewing(ofMillis(900))
                                        .run(
                                                LONG,
                                                lease -> inTransaction(() -> {
                                                    increment(jdbc);
                                                    lose(lease);
                                                }));
                        }
                    })
                    .isInstanceOf(LockLostException.class);
            assertThat(count()).isZero();
        });
    }

    private void lose(Lease lease) {
        server.call("DEL", "lock:row");
        eventually(() -> !lease.isHeld());
    }

    private void inTransaction(Runnable work) {
        transaction.executeWithoutResult(status -> {
            work.run();
            LockSupport.parkNanos(2_000_000); // More work before the commit, where an early unlock would show.
        });
    }

    private int count() {
        return jdbc.queryForObject("select n from counter", Integer.class);
    }

    private static void increment(JdbcTemplate jdbc) {
        jdbc.update("update counter set n = ?", jdbc.queryForObject("select n from counter", Integer.class) + 1);
    }
}
