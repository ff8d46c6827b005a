package io.github.redislock.persistence;

import static java.util.Objects.requireNonNull;

import io.github.redislock.LockLostException;
import io.github.redislock.transaction.LockTransactionListener;
import jakarta.transaction.Synchronization;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import lombok.AccessLevel;
import lombok.RequiredArgsConstructor;
import org.hibernate.Session;
import org.jspecify.annotations.Nullable;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.vendor.HibernateJpaDialect;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Checks a transaction's locks between Hibernate's own flush and the commit. {@link LockTransactionListener} alone
 * would flush first, and a second flush is not harmless: it can raise a version twice, and fails with other exceptions.
 */
@RequiredArgsConstructor(access = AccessLevel.PRIVATE)
public final class HibernateCommits implements TransactionExecutionListener {

    /** A transaction, without the means to flush it. */
    private record Unflushable(TransactionExecution real) implements TransactionExecution {
        @Override
        public boolean isNewTransaction() {
            return real.isNewTransaction();
        }

        @Override
        public boolean isReadOnly() {
            return real.isReadOnly();
        }
    }

    private final JpaTransactionManager manager;
    private final LockTransactionListener locks = new LockTransactionListener();

    /** Hibernate and Spring wrap what stops a commit, so a loss is thrown again as it was. */
    private final Map<TransactionExecution, LockLostException> losses = new ConcurrentHashMap<>();

    @Override
    public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
        locks.afterBegin(viewOf(transaction), failure);
    }

    @Override
    public void beforeCommit(TransactionExecution transaction) {
        locks.beforeCommit(viewOf(transaction));
        if (!locks.hasLocksToCheck(transaction) || !isHibernate()) {
            return;
        }
        EntityManagerHolder holder = (EntityManagerHolder)
                TransactionSynchronizationManager.getResource(requireNonNull(manager.getEntityManagerFactory()));
        requireNonNull(holder)
                .getEntityManager()
                .unwrap(Session.class)
                .getTransaction()
                .registerSynchronization(new Synchronization() {
                    @Override
                    public void beforeCompletion() {
                        try {
                            locks.beforeCommit(viewOf(transaction));
                        } catch (LockLostException loss) {
                            losses.put(transaction, loss);
                            throw loss;
                        }
                    }

                    @Override
                    public void afterCompletion(int status) {}
                });
    }

    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
        locks.afterCommit(viewOf(transaction), failure);
        throwAnyLoss(transaction);
    }

    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
        locks.afterRollback(viewOf(transaction), failure);
        throwAnyLoss(transaction);
    }

    private TransactionExecution viewOf(TransactionExecution transaction) {
        return isHibernate() ? new Unflushable(transaction) : transaction;
    }

    private boolean isHibernate() {
        return manager.getJpaDialect() instanceof HibernateJpaDialect;
    }

    private void throwAnyLoss(TransactionExecution transaction) {
        LockLostException loss = losses.remove(transaction);
        if (loss != null) {
            throw loss;
        }
    }

    /** Returns the listener that suits a transaction manager. */
    public static TransactionExecutionListener listenerFor(Object manager) {
        return manager instanceof JpaTransactionManager jpa ? new HibernateCommits(jpa) : new LockTransactionListener();
    }
}
