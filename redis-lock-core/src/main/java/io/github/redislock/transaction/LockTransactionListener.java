package io.github.redislock.transaction;

import io.github.redislock.internal.engine.Transactions;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/**
 * Rolls back a transaction that began under a lock which is lost by the time it would commit. The starter adds this to
 * every blocking transaction manager; without Spring Boot, pass it to the manager's {@code addListener}.
 */
public final class LockTransactionListener implements TransactionExecutionListener {

    @Override
    public void beforeCommit(TransactionExecution transaction) {
        Transactions.ensureScopesHeld();
    }
}
