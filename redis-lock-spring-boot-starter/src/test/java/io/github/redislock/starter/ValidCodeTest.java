package io.github.redislock.starter;

import static io.github.redislock.testkit.Conditions.throughout;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.LockBusyException;
import io.github.redislock.RedisLock;
import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.annotation.RedisLocked;
import jakarta.annotation.PostConstruct;
import jakarta.persistence.EntityManagerFactory;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.FilterType;
import org.springframework.context.annotation.Lazy;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;

/** What is valid Spring starts, and runs under its lock. A call that would plainly run unlocked does not start. */
class ValidCodeTest extends StarterTestBase {

    @EnableAsync
    static class Reports {
        @Async
        @RedisLocked("k")
        public Future<String> make(Future<String> work, Runnable begun) {
            begun.run();
            return work;
        }
    }

    @Test
    void anAsyncMethodMayReturnAFutureAndHoldsTheLockUntilThatIsDone() {
        app.withBean(Reports.class).run(context -> {
            FutureTask<String> work = new FutureTask<>(() -> "held " + held("k"));
            CountDownLatch begun = new CountDownLatch(1);

            Future<String> result = context.getBean(Reports.class).make(work, begun::countDown);

            begun.await();
            throughout(ofMillis(100), () -> held("k"));
            work.run();
            assertThat(result.get(30, SECONDS)).isEqualTo("held true");
            assertThat(held("k")).isFalse();
        });
    }

    @RedisLocked("order:#{#id}")
    static class Orders implements AutoCloseable {
        static final List<String> CALLS = new CopyOnWriteArrayList<>();

        @Autowired
        public void setLock(RedisLock lock) {
            CALLS.add("injected");
        }

        @PostConstruct
        public void start() {
            CALLS.add("started");
        }

        public String close(long id) {
            return CurrentLease.get().key();
        }

        @Override
        public void close() {
            CALLS.add("closed");
        }
    }

    @Test
    void aTypesAnnotationLeavesOutWhatSpringCallsItself() {
        app.withBean(Orders.class)
                .run(context ->
                        assertThat(context.getBean(Orders.class).close(7)).isEqualTo("order:7"));

        assertThat(Orders.CALLS).containsExactly("injected", "started", "closed");
    }

    @RedisLocked(value = "label:#{#label}", maxWait = "0")
    interface Products extends JpaRepository<Product, Long> {
        long countByLabel(String label);

        default boolean has(String label) {
            return countByLabel(label) > 0;
        }
    }

    @Configuration(proxyBeanMethods = false)
    @EnableJpaRepositories(
            considerNestedRepositories = true,
            includeFilters = @ComponentScan.Filter(type = FilterType.ASSIGNABLE_TYPE, classes = Products.class))
    static class Repositories {
        @Bean
        LocalContainerEntityManagerFactoryBean entityManagerFactory() {
            LocalContainerEntityManagerFactoryBean bean = new LocalContainerEntityManagerFactoryBean();
            bean.setDataSource(new DriverManagerDataSource("jdbc:h2:mem:valid;DB_CLOSE_DELAY=-1"));
            bean.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
            bean.setManagedTypes(PersistenceManagedTypes.of(Product.class.getName(), Product.Review.class.getName()));
            bean.setJpaPropertyMap(Map.of("hibernate.hbm2ddl.auto", "create"));
            return bean;
        }

        @Bean
        JpaTransactionManager transactionManager(EntityManagerFactory factory) {
            return new JpaTransactionManager(factory);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"spring.aop.proxy-target-class=true", "spring.aop.proxy-target-class=false"})
    void onARepositoryItCoversTheMethodsThatThatDeclares(String proxies) {
        app.withPropertyValues(proxies)
                .withUserConfiguration(Repositories.class)
                .run(context -> {
                    Products products = context.getBean(Products.class);
                    takeElsewhere("label:taken");

                    assertThat(products.has("free")).isFalse();
                    assertThat(products.findAll()).isEmpty();
                    assertThatThrownBy(() -> products.countByLabel("taken")).isInstanceOf(LockBusyException.class);
                    assertThatThrownBy(() -> products.has("taken")).isInstanceOf(LockBusyException.class);
                });
    }

    static class Payments {
        @RedisLocked("k:#{#id}")
        public String pay(long id) {
            return CurrentLease.get().key();
        }
    }

    static class Directly extends Payments {
        public void all(long[] ids, boolean twice) {
            pay(twice ? ids[0] * 2 : ids.length + 1L);
        }
    }

    static class InALambda extends Payments {
        public void all(List<Long> ids) {
            ids.forEach(id -> pay(id));
        }
    }

    static class ByReference extends Payments {
        public void all(List<Long> ids) {
            ids.forEach(this::pay);
        }
    }

    static class ThroughAHelper extends Payments {
        public void all() {
            helper();
        }

        private void helper() {
            pay(1);
        }
    }

    abstract static class Template {
        public void all() {
            pay(1);
        }

        protected abstract String pay(long id);
    }

    static class FromItsBase extends Template {
        @Override
        @RedisLocked("k")
        protected String pay(long id) {
            return "";
        }
    }

    @ParameterizedTest
    @ValueSource(
            classes = {Directly.class, InALambda.class, ByReference.class, ThroughAHelper.class, FromItsBase.class})
    void aCallThroughThisFromAMethodWithNoLockStopsStartUp(Class<?> type) {
        assertStartFails(app.withBean(type), type.getSimpleName() + ".pay", ".all calls it through 'this'", "unlocked");
    }

    static class OnPurpose extends Template {
        @Override
        public void all() {}

        @Override
        protected String pay(long id) {
            return "";
        }
    }

    static class WithAnUnlockedBase extends OnPurpose {
        @Override
        @RedisLocked("k")
        protected String pay(long id) {
            return super.pay(id);
        }

        public String preview() {
            return super.pay(0);
        }
    }

    static class Careful extends Payments implements Function<Long, String> {
        @Autowired
        @Lazy
        Careful self;

        public String throughItsProxy() {
            return self.pay(idOf(this));
        }

        public String onAnother(Payments other, boolean theirs) {
            return (theirs ? other : self).pay(2);
        }

        @Override
        @RedisLocked("k:#{#id}")
        public String apply(Long id) {
            return underTheLock(id);
        }

        protected String underTheLock(long id) {
            return id < 0 ? pay(-id) : CurrentLease.get().key();
        }

        public String underALockOfItsOwn(RedisLock lock) {
            return lock.mutex("k:4").call(LONG, lease -> pay(4));
        }

        private static long idOf(Careful careful) {
            return careful.self == null ? 0 : 1;
        }
    }

    @Test
    void otherCallsStart() {
        app.withBean(Careful.class).withBean(WithAnUnlockedBase.class).run(context -> {
            Careful bean = context.getBean(Careful.class);

            assertThat(List.of(bean.throughItsProxy(), bean.onAnother(bean, true), bean.apply(3L)))
                    .containsExactly("k:1", "k:2", "k:3");
        });
    }
}
