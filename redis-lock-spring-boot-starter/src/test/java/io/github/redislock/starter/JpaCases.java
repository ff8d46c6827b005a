package io.github.redislock.starter;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Threads.inParallel;
import static io.github.redislock.testkit.Threads.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.github.redislock.Lease;
import io.github.redislock.LockLostException;
import io.github.redislock.RedisLock;
import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.annotation.RedisLocked;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.hibernate.Hibernate;
import org.hibernate.SessionFactory;
import org.hibernate.stat.Statistics;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.dao.OptimisticLockingFailureException;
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

/** What is read under a lock is fresh, with real Hibernate. */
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

        @RedisLocked(value = "product:#{#id}", maxWait = "60s")
        @Transactional
        public void sell(long id, Product product) {
            product.sell();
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
    @ValueSource(
            strings = {
                "open in view",
                "caller's transaction",
                "passed in",
                "proxy passed in",
                "scope",
                "query in a scope"
            })
    void twoHundredSalesCountTwoHundred(String how) {
        withShop((shop, lock) -> {
            Runnable request = () -> {
                Product early = how.startsWith("proxy") ? entities.getReference(Product.class, 1L) : find(1);
                assertThat(early.sold()).isNotNegative();
                switch (how) {
                    case "passed in", "proxy passed in" -> shop.sell(1, early);
                    case "scope" -> lock.mutex("product:1").run(LONG, lease -> early.sell());
                    case "query in a scope" ->
                        lock.mutex("product:1").run(LONG, lease -> all().get(0).sell());
                    default -> shop.sell(1);
                }
                assertThat(entities.contains(early)).isTrue();
            };
            inParallel(8, thread -> {
                for (int i = 0; i < 25; i++) {
                    if (how.equals("open in view")) {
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
                    Product early = find(1);
                    sellElsewhere(1);
                    context.getBean(Shop.class)
                            .under(lease -> assertThat(early.sold()).isZero());
                }));
    }

    @Test
    void unflushedChangesAreKeptWhileTheRestIsRefreshed() {
        insert(2, 2);
        elsewhere.update("insert into Review (id, stars, product_id) values (1, 1, 1), (2, 1, 1)");
        withShop((shop, lock) -> inTransaction(() -> {
            Product stale = find(1);
            assertThat(stale.reviews).hasSize(2);
            entities.find(Product.Review.class, 1L).stars = 5;
            Product edited = find(2);
            edited.label = "edited";
            edited.tags.add("new");
            Product unsaved = new Product();
            unsaved.id = 3;
            entities.persist(unsaved);
            elsewhere.update("update Product set sold = 7, width = 9 where id = 1");
            elsewhere.update("delete from Review where id = 2");

            shop.sell(1);

            assertThat(stale.dimensions.width()).isEqualTo(9);
            assertThat(Hibernate.isInitialized(stale.reviews)).isTrue();
            assertThat(stale.reviews).extracting(review -> review.stars).containsExactly(5);
            assertThat(entities.find(Product.Review.class, 2L)).isNull();
        }));
        assertThat(sold(1)).isEqualTo(8);
        assertThat(elsewhere.queryForList("select stars from Review", Integer.class))
                .containsExactly(5);
        assertThat(elsewhere.queryForList("select label from Product order by id", String.class))
                .containsExactly("", "edited", "");
        assertThat(elsewhere.queryForList("select tags from Product_tags", String.class))
                .containsExactly("new");
    }

    @Test
    void aLoadedCollectionIsRefreshedThoughItsOwnersRowIsTheSame() {
        withShop((shop, lock) -> inTransaction(() -> {
            Product early = find(1);
            assertThat(early.tags).isEmpty();
            List<Product.Review> unchanged = early.reviews;
            assertThat(unchanged).isEmpty();
            elsewhere.update("insert into Product_tags (Product_id, tags) values (1, 'theirs')");
            shop.under(lease -> early.tags.add("ours"));
            assertThat(early.reviews).isSameAs(unchanged);
        }));
        assertThat(elsewhere.queryForList("select tags from Product_tags", String.class))
                .containsExactlyInAnyOrder("theirs", "ours");
    }

    @ParameterizedTest
    @ValueSource(strings = {"already changed", "too many", "deleting", "changed collection", "old collection"})
    void aWriteOnStaleStateFails(String why) {
        insert(2, why.equals("too many") ? 500 : 2);
        withShop((shop, lock) -> assertThatThrownBy(() -> inTransaction(() -> {
                    Product early = all().get(0);
                    List<String> tags = early.tags;
                    assertThat(tags).isEmpty();
                    if (why.endsWith("collection")) {
                        if (why.startsWith("changed")) {
                            tags.add("ours");
                        }
                        elsewhere.update("insert into Product_tags (Product_id, tags) values (1, 'theirs')");
                    } else {
                        early.label = why.equals("already changed") || why.equals("deleting") ? "edited" : "";
                        sellElsewhere(1);
                    }
                    shop.under(lease -> {
                        switch (why) {
                            case "deleting" -> entities.remove(early);
                            case "changed collection", "old collection" -> tags.add("more");
                            default -> early.sell();
                        }
                    });
                }))
                .isInstanceOf(OptimisticLockingFailureException.class)
                .hasMessageContaining("before a lock was acquired"));
        assertThat(elsewhere.queryForList("select tags from Product_tags", String.class))
                .doesNotContain("ours", "more");
        assertThat(elsewhere.queryForObject("select label from Product where id = 1", String.class))
                .isEmpty();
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

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aThousandLocksOverAThousandEntitiesAreFreshAtLinearCost(boolean passedIn) {
        insert(2, 1000);
        withShop((shop, lock) -> {
            statistics().clear();
            inTransaction(() -> {
                List<Product> early = all();
                elsewhere.update("update Product set sold = 5");
                for (Product product : early) {
                    if (passedIn) {
                        shop.sell(product.id, product);
                    } else {
                        shop.sell(product.id);
                    }
                }
            });
        });
        assertThat(elsewhere.queryForList("select distinct sold from Product", Integer.class))
                .containsExactly(6);
        assertThat(statistics().getPrepareStatementCount()).isBetween(1000L, 4100L);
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

    private List<Product> all() {
        return entities.createQuery("from Product order by id", Product.class).getResultList();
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
