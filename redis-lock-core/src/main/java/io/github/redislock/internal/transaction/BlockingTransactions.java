package io.github.redislock.internal.transaction;

import io.github.redislock.internal.engine.scope.Enlistment;
import io.github.redislock.internal.engine.scope.Owner;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Enlists with the Spring transaction of the calling thread. */
public final class BlockingTransactions {

    private BlockingTransactions() {}

    /** Returns the enlistment of this thread's transaction, or null outside one. */
    public static @Nullable Enlistment current() {
        if (!TransactionSynchronizationManager.isSynchronizationActive()
                || !TransactionSynchronizationManager.isActualTransactionActive()) {
            return null;
        }
        Enlistment enlistment = existing();
        if (enlistment == null) {
            enlistment = Owner.current().newEnlistment();
            TransactionSynchronizationManager.registerSynchronization(new Follower(enlistment));
        }
        return enlistment;
    }

    /** Returns null if the transaction has taken no lock. */
    public static @Nullable Enlistment existing() {
        if (TransactionSynchronizationManager.isSynchronizationActive()) {
            for (TransactionSynchronization synchronization : TransactionSynchronizationManager.getSynchronizations()) {
                if (synchronization instanceof Follower follower) {
                    return follower.enlistment();
                }
            }
        }
        return null;
    }

    private record Follower(Enlistment enlistment) implements TransactionSynchronization {

        @Override
        public void suspend() {
            enlistment.setSuspended(true);
        }

        @Override
        public void resume() {
            enlistment.setSuspended(false);
        }

        @Override
        public void beforeCommit(boolean readOnly) {
            enlistment.beforeCommit(readOnly);
        }

        @Override
        public void beforeCompletion() {
            enlistment.beforeCompletion();
        }

        @Override
        public void afterCompletion(int status) {
            if (status == STATUS_COMMITTED) {
                enlistment.afterCommit();
            }
            enlistment.end(status == STATUS_ROLLED_BACK);
        }
    }
}
