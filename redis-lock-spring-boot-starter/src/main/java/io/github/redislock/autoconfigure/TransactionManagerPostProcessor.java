package io.github.redislock.autoconfigure;

import io.github.redislock.transaction.LockTransactionListener;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;

/** Boot would give a listener bean only to the managers that it made itself, and to reactive ones too. */
final class TransactionManagerPostProcessor implements BeanPostProcessor {

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof PlatformTransactionManager && bean instanceof ConfigurableTransactionManager manager) {
            manager.addListener(new LockTransactionListener());
        }
        return bean;
    }
}
