package io.github.redislock.starter;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.LockBusyException;
import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.annotation.RedisLocked;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.DeferredImportSelector;
import org.springframework.context.annotation.Import;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Retryable;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;

/** Where the lock stands among other advice, by default and with {@code lock.advice-order}. */
class OtherAdviceTest extends StarterTestBase {

    private static final String INNERMOST = "lock.advice-order=" + Integer.MAX_VALUE;

    @EnableCaching
    @EnableRetry
    @EnableAsync
    static class Service {
        @Cacheable("c")
        @RedisLocked(value = "k", maxWait = "0")
        public long cached() {
            return CurrentLease.get().fencingToken();
        }

        @Retryable(backoff = @Backoff(1))
        @RedisLocked("k")
        public void failsOnce(List<Long> tokens) {
            tokens.add(CurrentLease.get().fencingToken());
            if (tokens.size() == 1) {
                throw new IllegalStateException();
            }
        }

        @Async
        @RedisLocked("k")
        public void later(Runnable body) {
            CurrentLease.get().ensureHeld();
            body.run();
        }
    }

    final ApplicationContextRunner withService = app.withBean(Service.class).withBean(ConcurrentMapCacheManager.class);

    @Test
    void aCacheHitTakesTheLockUnlessTheLockIsInside() {
        withService.run(context -> {
            context.getBean(Service.class).cached();
            takeElsewhere("k");
            assertThatThrownBy(context.getBean(Service.class)::cached).isInstanceOf(LockBusyException.class);
            server.call("DEL", "lock:k");
        });
        withService.withPropertyValues(INNERMOST).run(context -> {
            long token = context.getBean(Service.class).cached();
            takeElsewhere("k");
            assertThat(context.getBean(Service.class).cached()).isEqualTo(token);
        });
    }

    @ParameterizedTest
    @CsvSource({"lock.max-wait=1s, 1", "lock.advice-order=2147483647, 2"})
    void springRetryRetriesUnderOneLeaseUnlessTheLockIsInside(String setting, int leases) {
        withService.withPropertyValues(setting).run(context -> {
            List<Long> tokens = new ArrayList<>();
            context.getBean(Service.class).failsOnce(tokens);
            assertThat(tokens).hasSize(2);
            assertThat(Set.copyOf(tokens)).hasSize(leases);
        });
    }

    static class Transactions {
        @RedisLocked("k")
        @Transactional
        public void work() {}
    }

    /** Transactions are turned on as Boot does it, after the starter's own configuration. */
    @ParameterizedTest
    @CsvSource({"lock.max-wait=1s, true", "lock.advice-order=2147483647, false"})
    void theLockComesBeforeTheTransactionUnlessItIsInside(String setting, boolean heldAtTheBeginning) {
        JdbcTransactionManager manager = new JdbcTransactionManager(new DriverManagerDataSource(Database.H2.jdbcUrl()));
        List<Boolean> held = new ArrayList<>();
        manager.addListener(new TransactionExecutionListener() {
            @Override
            public void beforeBegin(TransactionExecution transaction) {
                held.add(held("k"));
            }
        });

        app.withPropertyValues(setting)
                .withBean(Transactions.class)
                .withBean(JdbcTransactionManager.class, () -> manager)
                .withUserConfiguration(LateTransactions.class)
                .run(context -> context.getBean(Transactions.class).work());

        assertThat(held).containsExactly(heldAtTheBeginning);
    }

    @Import(LateTransactions.AfterTheStarter.class)
    static class LateTransactions {
        static class AfterTheStarter implements DeferredImportSelector {
            @Override
            public String[] selectImports(AnnotationMetadata metadata) {
                return new String[] {Enabled.class.getName()};
            }
        }

        @EnableTransactionManagement
        static class Enabled {}
    }

    @ParameterizedTest
    @ValueSource(ints = {Integer.MIN_VALUE, Integer.MAX_VALUE})
    void anAsyncMethodLocksOnItsExecutorInAnyOrder(int order) {
        withService.withPropertyValues("lock.advice-order=" + order).run(context -> {
            CompletableFuture<String> seen = new CompletableFuture<>();
            context.getBean(Service.class)
                    .later(() -> seen.complete(Thread.currentThread().getName() + " " + held("k")));
            assertThat(seen.get(30, SECONDS)).startsWith("task-").endsWith("true");
        });
    }
}
