package io.github.redislock.starter;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Threads.inParallel;
import static io.github.redislock.testkit.Threads.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.github.redislock.Lease;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockLostException;
import io.github.redislock.RedisLock;
import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.annotation.RedisLocked;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.hibernate.SessionFactory;
import org.hibernate.stat.Statistics;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Annotated methods, with real Hibernate. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class JpaCases extends StarterTestBase {

    @EnableTransactionManagement
    @RequiredArgsConstructor
    static class Shop {
        private final EntityManager entities;

        @RedisLocked(value = "product:#{#id}", maxWait = "60s")
        @Transactional
        public void sell(long id) {
            entities.find(Product.class, id).sell();
        }

        @RedisLocked(value = "product:1", lease = "900ms")
        @Transactional
        public void under(Consumer<Lease> work) {
            work.accept(CurrentLease.get());
        }
    }

    private final Database database;
    private final HikariDataSource pool = new HikariDataSource();
    private EntityManagerFactory factory;
    private EntityManager entities;
    private JpaTransactionManager manager;
    private JdbcTemplate elsewhere;

    JpaCases(Database database) {
        this.database = database;
    }

    @BeforeAll
    void connect() {
        pool.setJdbcUrl(database.jdbcUrl());
        pool.setMaximumPoolSize(12);
        LocalContainerEntityManagerFactoryBean bean = new LocalContainerEntityManagerFactoryBean();
        bean.setDataSource(pool);
        bean.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
        bean.setManagedTypes(PersistenceManagedTypes.of(Product.class.getName(), Product.Review.class.getName()));
        bean.setJpaPropertyMap(Map.of(
                "hibernate.hbm2ddl.auto",
                "create",
                "hibernate.generate_statistics",
                "true",
                "hibernate.session.events.log",
                "false"));
        bean.afterPropertiesSet();
        factory = bean.getObject();
        entities = SharedEntityManagerCreator.createSharedEntityManager(factory);
        // Another DataSource object, so that it takes no part in the transactions.
        elsewhere = new JdbcTemplate(new DelegatingDataSource(pool));
    }

    @AfterAll
    void disconnect() {
        pool.close();
    }

    @BeforeEach
    void stock() {
        manager = new JpaTransactionManager(factory);
        Stream.of("Review", "Product_tags", "Product").forEach(table -> elsewhere.update("delete from " + table));
        insert(1, 1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void twoHundredSalesCountTwoHundred(boolean openInView) {
        withShop((shop, lock) -> {
            Runnable request = () -> {
                Product early = find(1);
                shop.sell(1);
                assertThat(entities.contains(early)).isTrue();
            };
            inParallel(8, thread -> {
                for (int i = 0; i < 25; i++) {
                    if (openInView) {
                        inView(request);
                    } else {
                        inTransaction(request);
                    }
                }
            });
            assertThat(sold(1)).isEqualTo(200);
        });
    }

    @Test
    void theSettingTurnsItOff() {
        shop().withPropertyValues("lock.fresh-reads=off")
                .run(context -> inTransaction(() -> {
                    find(1);
                    sellElsewhere(1);
                    context.getBean(Shop.class)
                            .under(lease -> assertThat(find(1).sold()).isZero());
                }));
    }

    @Test
    void aRowThatThisTransactionWroteIsNotMistakenForStaleWhenTheDatabaseRoundsIt() {
        withShop((shop, lock) -> inTransaction(() -> {
            Product product = new Product();
            product.id = 2;
            entities.persist(product);
            entities.flush();
            product.sell();
            shop.sell(2);
        }));
        assertThat(sold(2)).isEqualTo(2);
    }

    @Test
    void aThousandLocksOverAThousandEntitiesAreFreshAtLinearCost() {
        insert(2, 1000);
        withShop((shop, lock) -> {
            statistics().clear();
            inTransaction(() -> {
                List<Product> early =
                        entities.createQuery("from Product", Product.class).getResultList();
                elsewhere.update("update Product set sold = 5");
                early.forEach(product -> shop.sell(product.id));
            });
        });
        assertThat(elsewhere.queryForList("select distinct sold from Product", Integer.class))
                .containsExactly(6);
        assertThat(statistics().getPrepareStatementCount())
                .as(
                        "a query, and for each a select when it is found, one more if a lock came after that, and an update")
                .isEqualTo(3000);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @ExtendWith(OutputCaptureExtension.class)
    void aWaiterThatKeepsAConnectionIsToldSoAndThereIsOneWarning(boolean openInView, CapturedOutput log) {
        takeElsewhere("k");
        withShop((shop, lock) -> {
            Runnable waitInVain = () -> lock.mutex("k").run(Duration.ofMillis(20), lease -> {});
            Consumer<Runnable> request = openInView ? this::inView : this::inTransaction;
            inView(() -> assertThatThrownBy(waitInVain::run)
                    .isInstanceOf(LockBusyException.class)
                    .hasMessageNotContaining("connection"));

            for (int i = 0; i < 2; i++) {
                request.accept(() -> {
                    find(1);
                    assertThatThrownBy(waitInVain::run)
                            .isInstanceOf(LockBusyException.class)
                            .hasMessageContainingAll("connection pool", "open-in-view");
                });
            }

            assertThat(log.getAll()).containsOnlyOnce("connection pool");
        });
    }

    @Test
    void itCostsNothingWhenNothingWasLoaded() {
        withShop((shop, lock) -> {
            statistics().clear();
            inView(() -> shop.sell(1));
            assertThat(statistics().getPrepareStatementCount())
                    .as("a select and an update")
                    .isEqualTo(2);
        });
    }

    @Test
    void aLockThatIsLostWhileTheFlushIsBlockedRollsBack() {
        withShop((shop, lock) -> {
            CompletableFuture<Lease> lease = new CompletableFuture<>();
            CompletableFuture<Object> sale;
            try (var blocker = pool.getConnection();
                    var statement = blocker.createStatement()) {
                blocker.setAutoCommit(false);
                statement.executeUpdate("update Product set label = 'blocking' where id = 1");
                statistics().clear();
                sale = inThread(() -> {
                    shop.under(held -> {
                        find(1).sell();
                        lease.complete(held);
                    });
                    return "sold";
                });
                eventually(() -> statistics().getPrepareStatementCount() == 2);
                server.call("DEL", "lock:product:1");
                eventually(() -> !lease.join().isHeld());
                blocker.rollback();
            }
            assertThatThrownBy(sale::join).hasCauseInstanceOf(LockLostException.class);
            assertThat(sold(1)).isZero();
        });
    }

    private interface ShopTest {
        void run(Shop shop, RedisLock lock) throws Exception;
    }

    private ApplicationContextRunner shop() {
        return app.withBean(Shop.class, () -> new Shop(entities)).withBean(JpaTransactionManager.class, () -> manager);
    }

    private void withShop(ShopTest test) {
        shop().run(context -> test.run(context.getBean(Shop.class), context.getBean(RedisLock.class)));
    }

    private void inTransaction(Runnable work) {
        new TransactionTemplate(manager).executeWithoutResult(status -> work.run());
    }

    /** What open-in-view does around a web request. */
    private void inView(Runnable work) {
        try (EntityManager forRequest = factory.createEntityManager()) {
            TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(forRequest));
            work.run();
        } finally {
            TransactionSynchronizationManager.unbindResource(factory);
        }
    }

    private void insert(int first, int last) {
        elsewhere.batchUpdate(
                "insert into Product (id, sold, label, width, height) values (?, 0, '', 1, 1)",
                IntStream.rangeClosed(first, last)
                        .mapToObj(id -> new Object[] {id})
                        .toList());
    }

    private Product find(long id) {
        return entities.find(Product.class, id);
    }

    private void sellElsewhere(long id) {
        elsewhere.update("update Product set sold = sold + 1 where id = ?", id);
    }

    private int sold(long id) {
        return elsewhere.queryForObject("select sold from Product where id = ?", Integer.class, id);
    }

    private Statistics statistics() {
        return factory.unwrap(SessionFactory.class).getStatistics();
    }
}
