package io.github.redislock.persistence;

import io.github.redislock.DataGuard;
import org.mybatis.spring.SqlSessionHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Empties the session cache of a thread that has acquired a lock. Updates that wait in a batch are not touched. */
public final class MyBatisFreshReads implements DataGuard {

    @Override
    public void lockAcquired() {
        for (Object resource :
                TransactionSynchronizationManager.getResourceMap().values()) {
            if (resource instanceof SqlSessionHolder holder) {
                holder.getSqlSession().clearCache();
            }
        }
    }
}
