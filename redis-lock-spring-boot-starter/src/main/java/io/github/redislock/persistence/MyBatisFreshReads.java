package io.github.redislock.persistence;

import io.github.redislock.LockListener;
import java.util.function.Consumer;
import org.mybatis.spring.SqlSessionHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Empties the session cache of a thread that has acquired a lock. Updates that wait in a batch are not touched. */
public final class MyBatisFreshReads implements LockListener {

    @Override
    public Consumer<Outcome> waitStarted(String name) {
        return MyBatisFreshReads::waitEnded;
    }

    private static void waitEnded(Outcome outcome) {
        if (outcome == Outcome.ACQUIRED) {
            for (Object resource :
                    TransactionSynchronizationManager.getResourceMap().values()) {
                if (resource instanceof SqlSessionHolder holder) {
                    holder.getSqlSession().clearCache();
                }
            }
        }
    }
}
