package io.github.redislock.internal.transaction;

import static java.util.Objects.requireNonNull;

import io.github.redislock.internal.engine.scope.Enlistment;
import io.github.redislock.internal.engine.scope.Owner;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Enlists with the Spring transaction in a Reactor context. */
public final class ReactiveTransactions {

    private ReactiveTransactions() {}

    /** Returns the enlistment of the context's transaction, or null outside one. */
    public static @Nullable Enlistment in(ContextView context) {
        return context.hasKey(TransactionContext.class)
                ? in(context.<TransactionContext>get(TransactionContext.class))
                : null;
    }

    /** Synchronized, because the branches of one transaction can ask at the same time and Spring's state is not safe for that. */
    static @Nullable Enlistment in(TransactionContext transaction) {
        synchronized (transaction) {
            TransactionSynchronizationManager manager = new TransactionSynchronizationManager(transaction);
            if (!manager.isSynchronizationActive() || !manager.isActualTransactionActive()) {
                return null;
            }
            for (TransactionSynchronization synchronization : manager.getSynchronizations()) {
                if (synchronization instanceof Follower follower) {
                    return follower.enlistment();
                }
            }
            // Shared with the transactions that suspend this one, so that they see what it keeps.
            Owner home = (Owner)
                    transaction.getResources().computeIfAbsent(Owner.class, unused -> Owner.asynchronous(null, null));
            Enlistment enlistment = home.newEnlistment();
            manager.registerSynchronization(new Follower(transaction, enlistment));
            return enlistment;
        }
    }

    private record Follower(TransactionContext transaction, Enlistment enlistment)
            implements TransactionSynchronization {

        @Override
        public Mono<Void> suspend() {
            return Mono.fromRunnable(() -> enlistment.setSuspended(true));
        }

        @Override
        public Mono<Void> resume() {
            return Mono.fromRunnable(() -> {
                dismissStandIns();
                enlistment.setSuspended(false);
            });
        }

        /** Spring shows a transaction as active a moment before it gives it its followers back, so it may have got a second. */
        private void dismissStandIns() {
            synchronized (transaction) {
                requireNonNull(transaction.getSynchronizations()).removeIf(other -> {
                    if (other instanceof Follower standIn) {
                        standIn.enlistment().endAsync(true);
                    }
                    return other instanceof Follower;
                });
            }
        }

        @Override
        public Mono<Void> beforeCommit(boolean readOnly) {
            return Mono.fromRunnable(() -> enlistment.beforeCommit(readOnly));
        }

        @Override
        public Mono<Void> beforeCompletion() {
            return Mono.fromRunnable(enlistment::beforeCompletion);
        }

        @Override
        public Mono<Void> afterCompletion(int status) {
            return Mono.fromFuture(
                    () -> {
                        if (status == STATUS_COMMITTED) {
                            enlistment.afterCommit();
                        }
                        return enlistment.endAsync(status == STATUS_ROLLED_BACK);
                    },
                    true);
        }
    }
}
