package io.github.redislock.autoconfigure;

import io.github.redislock.persistence.HibernateFreshReads;
import io.github.redislock.persistence.MyBatisFreshReads;
import io.github.redislock.persistence.MySqlSnapshots;
import io.github.redislock.persistence.RepositoryFinds;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Keeps work under a lock from undoing changes with what was read before the lock. */
@Configuration(proxyBeanMethods = false)
@Conditional(FreshReadsConfiguration.Wanted.class)
class FreshReadsConfiguration {

    /** Binds the setting, because Boot's own condition would take "on" or "yes" for false. */
    static class Wanted implements Condition {

        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return Binder.get(context.getEnvironment())
                    .bind("lock.fresh-reads", Boolean.class)
                    .orElse(true);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = {"org.hibernate.Session", "org.springframework.orm.jpa.EntityManagerHolder"})
    static class ForHibernate {

        @Bean("io.github.redislock.hibernateListener")
        static LockListenerPostProcessor listener() {
            return new LockListenerPostProcessor(new HibernateFreshReads());
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = {"org.hibernate.Session", "org.springframework.data.jpa.repository.JpaRepository"})
    static class ForRepositories {

        @Bean("io.github.redislock.repositoryFinds")
        static RepositoryFinds finds() {
            return new RepositoryFinds();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.jdbc.datasource.ConnectionHolder")
    static class ForJdbc {

        @Bean("io.github.redislock.snapshotListener")
        static LockListenerPostProcessor listener(ConfigurableListableBeanFactory beans) {
            return new LockListenerPostProcessor(new MySqlSnapshots(beans.getBeanClassLoader()));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = {"org.apache.ibatis.session.SqlSession", "org.mybatis.spring.SqlSessionHolder"})
    static class ForMyBatis {

        @Bean("io.github.redislock.myBatisListener")
        static LockListenerPostProcessor listener() {
            return new LockListenerPostProcessor(new MyBatisFreshReads());
        }
    }
}
