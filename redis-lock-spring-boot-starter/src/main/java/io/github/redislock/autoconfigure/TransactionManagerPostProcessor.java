package io.github.redislock.autoconfigure;

import io.github.redislock.persistence.HibernateCommits;
import io.github.redislock.transaction.LockTransactionListener;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.util.ClassUtils;

/** Boot would give a listener bean only to the managers that it made itself, and to reactive ones too. */
final class TransactionManagerPostProcessor implements BeanPostProcessor {

    private static final boolean HIBERNATE = Stream.of(
                    "org.hibernate.Session", "org.springframework.orm.jpa.JpaTransactionManager")
            .allMatch(name -> ClassUtils.isPresent(name, TransactionManagerPostProcessor.class.getClassLoader()));

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof PlatformTransactionManager && bean instanceof ConfigurableTransactionManager manager) {
            manager.addListener(HIBERNATE ? HibernateCommits.listenerFor(manager) : new LockTransactionListener());
        }
        return bean;
    }
}
