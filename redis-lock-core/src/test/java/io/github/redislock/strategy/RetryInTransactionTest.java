package io.github.redislock.strategy;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Lockable;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

/** Work under {@code releasingOnFailure} whose lock a transaction keeps. */
class RetryInTransactionTest {

    private static final class NoDatabase extends AbstractPlatformTransactionManager {
        private static final long serialVersionUID = 1;

        @Override
        protected Object doGetTransaction() {
            return new Object();
        }

        @Override
        protected void doBegin(Object transaction, TransactionDefinition definition) {}

        @Override
        protected void doCommit(DefaultTransactionStatus status) {}

        @Override
        protected void doRollback(DefaultTransactionStatus status) {}
    }

    @AutoClose
    final InMemoryRedisLock lock = new InMemoryRedisLock();

    final Lockable once = lock.mutex("k").holdingAtLeast(ofSeconds(30)).releasingOnFailure();
    final TransactionTemplate transaction = new TransactionTemplate(new NoDatabase());

    @Test
    void aFirstAttemptThatSucceedsBlocksItsRepeat() {
        transaction.executeWithoutResult(status -> once.run(ZERO, lease -> {}));

        assertThat(once.tryAcquire()).isEmpty();
    }

    @Test
    void soDoesASecondAttempt() {
        transaction.executeWithoutResult(status -> {
            assertThatThrownBy(() -> once.run(ZERO, lease -> {
                        throw new IOException();
                    }))
                    .isInstanceOf(IOException.class);
            once.run(ZERO, lease -> {});
        });

        assertThat(once.tryAcquire()).isEmpty();
    }
}
