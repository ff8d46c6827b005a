package io.github.redislock.transaction;

import io.github.redislock.internal.engine.scope.Enlistment;
import io.github.redislock.internal.engine.scope.Owner;
import io.github.redislock.internal.engine.scope.Scope;
import io.github.redislock.internal.transaction.BlockingTransactions;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionStatus;

/**
 * Rolls back a transaction whose lock is lost by the time it would commit, and keeps a lock from throwing after the
 * commit. The starter adds this to every blocking transaction manager; without Spring Boot, pass it to the manager's
 * {@code addListener}.
 */
public final class LockTransactionListener implements TransactionExecutionListener {

    /** The locks that were lost before a transaction began, for those few transactions that have any. */
    private final Map<TransactionExecution, Set<Scope>> excused = new ConcurrentHashMap<>();

    /** Tells whether {@link #beforeCommit} has anything to do, on the thread of this transaction. */
    public boolean hasLocksToCheck(TransactionExecution transaction) {
        return transaction.isNewTransaction() && Owner.current().holdsAnything();
    }

    @Override
    public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
        Set<Scope> abandoned = Owner.current().abandonedScopes();
        if (failure == null && transaction.isNewTransaction() && !abandoned.isEmpty()) {
            excused.put(transaction, abandoned);
        }
    }

    @Override
    public void beforeCommit(TransactionExecution transaction) {
        if (!hasLocksToCheck(transaction)) {
            return;
        }
        // JPA would flush as part of the commit, where a wait for a row could outlast the lease unnoticed.
        if (!transaction.isReadOnly()
                && !transaction.isRollbackOnly()
                && transaction instanceof TransactionStatus status) {
            status.flush();
        }
        Owner.current().ensureHeld(excused.getOrDefault(transaction, Set.of()));
        Enlistment enlistment = BlockingTransactions.existing();
        if (enlistment != null) {
            enlistment.ensureHeld();
        }
    }

    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
        excused.remove(transaction);
        if (failure == null && transaction.isNewTransaction() && !transaction.isReadOnly()) {
            Owner.current().committed();
        }
    }

    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
        excused.remove(transaction);
    }
}
