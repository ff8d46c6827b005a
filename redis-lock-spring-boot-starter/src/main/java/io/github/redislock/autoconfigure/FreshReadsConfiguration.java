package io.github.redislock.autoconfigure;

import io.github.redislock.annotation.ArgumentRefresher;
import io.github.redislock.persistence.HibernateFreshReads;
import io.github.redislock.persistence.MyBatisFreshReads;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Keeps Hibernate and MyBatis from answering under a lock with what they loaded before it. */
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

        @Bean("io.github.redislock.hibernateArguments")
        ArgumentRefresher arguments() {
            return new HibernateFreshReads();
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
