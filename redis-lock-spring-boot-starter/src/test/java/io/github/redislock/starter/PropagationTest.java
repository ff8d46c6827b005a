package io.github.redislock.starter;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Lease;
import io.github.redislock.LockDeadlockException;
import io.github.redislock.LockListener;
import io.github.redislock.LockLostException;
import io.github.redislock.RedisLock;
import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.annotation.RedisLocked;
import java.lang.reflect.Method;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import org.h2.jdbcx.JdbcConnectionPool;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** A lock belongs to the transaction that its body runs in, and throws only if that did not commit. */
class PropagationTest extends StarterTestBase {

    @EnableTransactionManagement
    static class Service {
        @RedisLocked(value = "k", maxWait = "1m")
        @Transactional
        public void required(Runnable body) {
            body.run();
        }

        @RedisLocked(value = "k", maxWait = "1m")
        @Transactional(propagation = Propagation.SUPPORTS)
        public void supports(Runnable body) {
            body.run();
        }

        @RedisLocked(value = "k", maxWait = "1m")
        @Transactional(propagation = Propagation.MANDATORY)
        public void mandatory(Runnable body) {
            body.run();
        }

        @RedisLocked(value = "k", maxWait = "1m")
        @Transactional(propagation = Propagation.NESTED)
        public void nested(Runnable body) {
            body.run();
        }

        @RedisLocked(value = "k", maxWait = "1m")
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public void requiresNew(Runnable body) {
            body.run();
        }

        @RedisLocked(value = "k", maxWait = "1m")
        @Transactional(propagation = Propagation.NOT_SUPPORTED)
        public void notSupported(Runnable body) {
            body.run();
        }

        @RedisLocked(value = "k", maxWait = "1m")
        @Transactional("other")
        public void otherManager(Runnable body) {
            body.run();
        }

        @RedisLocked(value = "k", maxWait = "1m")
        public void plain(Runnable body) {
            body.run();
        }

        @RedisLocked("k")
        @Transactional(readOnly = true)
        public void readOnly(Runnable body) {
            body.run();
        }

        @RedisLocked(value = "k", lease = "900ms")
        @Transactional
        public CompletableFuture<Void> later(Runnable body) {
            body.run();
            return CompletableFuture.completedFuture(null);
        }

        @TransactionalEventListener
        @RedisLocked("k")
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public void afterCommit(AtomicBoolean event) {
            event.set(true);
        }
    }

    @AutoClose("dispose")
    final JdbcConnectionPool database = JdbcConnectionPool.create("jdbc:h2:mem:" + UUID.randomUUID(), "", "");

    final JdbcTemplate jdbc = new JdbcTemplate(database);
    final JdbcTransactionManager manager = new JdbcTransactionManager(database);
    final ApplicationContextRunner withService = app.withBean(Service.class)
            .withBean("main", JdbcTransactionManager.class, () -> manager, bean -> bean.setPrimary(true))
            .withBean(
                    "other",
                    JdbcTransactionManager.class,
                    () -> new JdbcTransactionManager(JdbcConnectionPool.create("jdbc:h2:mem:", "", "")));

    @BeforeEach
    void createRow() {
        jdbc.execute("create table counter as select 0 n");
    }

    @ParameterizedTest
    @CsvSource({
        "required, true",
        "supports, true",
        "mandatory, true",
        "nested, true",
        "plain, true",
        "requiresNew, false",
        "notSupported, false",
        "otherManager, false"
    })
    void theCallersTransactionKeepsTheKeyOnlyIfTheBodyRanInIt(String method, boolean kept) {
        withService.run(context -> {
            inTransaction(() -> {
                call(
                        context.getBean(Service.class),
                        method,
                        () -> assertThat(held("k")).isTrue());
                assertThat(held("k")).isEqualTo(kept);
            });
            assertThat(held("k")).isFalse();
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"requiresNew", "notSupported", "otherManager"})
    void workOutsideTheTransactionThatHasTheKeyIsRefusedAtOnce(String method) {
        withService.run(context -> {
            Service service = context.getBean(Service.class);
            Runnable refused = () -> assertThatThrownBy(() -> call(service, method, this::increment))
                    .isInstanceOf(LockDeadlockException.class)
                    .hasMessageContainingAll("'k'", "wait for itself");
            inTransaction(() -> {
                service.required(this::increment);
                refused.run();
                assertThat(held("k")).isTrue();
            });
            service.required(refused);
            assertThat(count()).isOne();
            assertThat(held("k")).isFalse();
        });
    }

    @Test
    void aScopeWithNoTransactionLendsItsKeyToOneAfterAnother() {
        withService.run(context -> {
            Service service = context.getBean(Service.class);
            service.plain(() -> {
                service.required(this::increment);
                service.requiresNew(this::increment);
            });
            assertThat(count()).isEqualTo(2);
        });
    }

    @Test
    void aListenerForTheCommitMayTakeTheKeyInANewTransaction() {
        withService.run(context -> {
            AtomicBoolean ran = new AtomicBoolean();
            context.getBean(Service.class).required(() -> context.publishEvent(ran));
            assertThat(ran).isTrue();
            assertThat(held("k")).isFalse();
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"same method", "in a caller", "scope around", "asLock around", "future"})
    void aLossThatIsFoundAfterTheCommitIsReportedButNotThrown(String placement) {
        withService.run(context -> {
            Service service = context.getBean(Service.class);
            RedisLock lock = context.getBean(RedisLock.class);
            CompletableFuture<String> counted = new CompletableFuture<>();
            lock.admin().addListener(new LockListener() {
                @Override
                public void lost(String name) {
                    counted.complete(name);
                }
            });
            Runnable sale = () -> {
                increment();
                server.call("DEL", "lock:k");
            };
            switch (placement) {
                case "same method" -> service.required(sale);
                case "in a caller" -> inTransaction(() -> service.plain(sale));
                case "scope around" -> service.plain(() -> inTransaction(sale));
                case "future" -> service.later(sale).join();
                default -> {
                    Lock view = lock.mutex("k").asLock();
                    view.lock();
                    try {
                        inTransaction(sale);
                    } finally {
                        view.unlock();
                    }
                }
            }
            assertThat(count()).isOne();
            assertThat(counted).succeedsWithin(LONG);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "readOnly"})
    void withNothingCommittedALossStillThrows(String method) {
        withService.run(context -> assertThatThrownBy(
                        () -> call(context.getBean(Service.class), method, () -> server.call("DEL", "lock:k")))
                .isInstanceOf(LockLostException.class));
    }

    @Test
    void aFuturesTransactionRollsBackOnLoss() {
        withService.run(context -> {
            CompletableFuture<Void> sale = context.getBean(Service.class).later(() -> {
                increment();
                server.call("DEL", "lock:k");
                Lease lease = CurrentLease.get();
                eventually(() -> !lease.isHeld());
            });
            assertThatThrownBy(sale::join).hasCauseInstanceOf(LockLostException.class);
            assertThat(count()).isZero();
        });
    }

    @Test
    void aViewThatIsNeverUnlockedAffectsOnlyTheWorkBegunUnderIt() {
        withService.run(context -> inParallel(1, pooled -> {
            RedisLock lock = context.getBean(RedisLock.class);
            Lock view = lock.mutex("k").expiringAfter(ofMillis(300)).asLock();
            assertThat(view.tryLock()).isTrue();
            assertThatThrownBy(() -> inTransaction(() -> {
                        increment();
                        eventually(() -> !held("k"));
                    }))
                    .isInstanceOf(LockLostException.class);

            inTransaction(this::increment);
            context.getBean(Service.class).required(this::increment);
            assertThat(view.tryLock()).isTrue();
            assertThat(held("k")).isTrue();
            view.unlock();
            assertThat(count()).isEqualTo(2);
        }));
    }

    private static void call(Service service, String method, Runnable body) {
        Method target = ClassUtils.getMethod(Service.class, method, Runnable.class);
        ReflectionUtils.makeAccessible(target);
        ReflectionUtils.invokeMethod(target, service, body);
    }

    private void inTransaction(Runnable work) {
        new TransactionTemplate(manager).executeWithoutResult(status -> work.run());
    }

    private void increment() {
        jdbc.update("update counter set n = n + 1");
    }

    private int count() {
        return jdbc.queryForObject("select n from counter", Integer.class);
    }
}
