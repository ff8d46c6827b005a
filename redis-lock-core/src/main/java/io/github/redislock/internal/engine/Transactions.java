package io.github.redislock.internal.engine;

import io.github.redislock.LockLostException;
import lombok.extern.slf4j.Slf4j;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Ties scopes to Spring transactions: unlocking before the commit would let the next holder read stale rows. */
@Slf4j
public final class Transactions {

    private Transactions() {}

    /** Throws if any lock that this thread is working under is lost. */
    public static void ensureScopesHeld() {
        Scope.ensureAllHeld();
    }

    static void keepUntilCompletion(Scope scope) {
        if (TransactionSynchronizationManager.isSynchronizationActive()
                && TransactionSynchronizationManager.isActualTransactionActive()) {
            TransactionSynchronizationManager.registerSynchronization(new KeptScope(scope.fork()));
        }
    }

    private record KeptScope(Scope scope) implements TransactionSynchronization {

        /** Another transaction on this thread cannot see our uncommitted writes, so it must not re-enter through us. */
        @Override
        public void suspend() {
            scope.suspend();
        }

        @Override
        public void resume() {
            scope.resume();
        }

        @Override
        public void beforeCommit(boolean readOnly) {
            scope.lease().ensureHeld();
        }

        @Override
        public void afterCompletion(int status) {
            try {
                scope.close();
            } catch (LockLostException e) {
                if (status != STATUS_ROLLED_BACK) {
                    log.error("A transaction committed, and its lock then proved to be lost", e);
                }
            }
        }
    }
}
