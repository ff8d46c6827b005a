package io.github.redislock.starter;

import com.zaxxer.hikari.HikariDataSource;
import io.github.redislock.RedisLock;
import io.github.redislock.starter.Mappings.Accounts;
import io.github.redislock.starter.Mappings.Cached;
import io.github.redislock.starter.Mappings.Remote;
import io.github.redislock.testkit.RedisServer;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.hibernate.resource.jdbc.spi.StatementInspector;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.FilterType;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** An application with the {@link Mappings} on PostgreSQL, and the means to look at it from outside. */
final class Bank implements AutoCloseable {

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    @EnableJpaRepositories(
            considerNestedRepositories = true,
            includeFilters = @ComponentScan.Filter(type = FilterType.ASSIGNABLE_TYPE, classes = Accounts.class))
    static class Application {}

    final AtomicInteger statements = new AtomicInteger();
    final EntityManager entities;
    final EntityManager remote;
    final Accounts accounts;
    final RedisLock lock;

    /** It takes no part in the transactions. */
    final JdbcTemplate elsewhere;

    private final HikariDataSource pool = new HikariDataSource();
    private final EntityManagerFactory factory;
    private final JpaTransactionManager manager;
    private final JpaTransactionManager remoteManager;
    private final ConfigurableApplicationContext context;
    private final List<String> tables;

    Bank(RedisServer redis) {
        String schema = "bank" + System.nanoTime();
        pool.setJdbcUrl(Database.POSTGRESQL.jdbcUrl() + "&currentSchema=" + schema);
        pool.setMaximumPoolSize(12);
        elsewhere = new JdbcTemplate(new DelegatingDataSource(pool));
        elsewhere.execute("create schema " + schema);
        factory = unit(pool, Mappings.ALL);
        EntityManagerFactory remoteFactory = unit(new DelegatingDataSource(pool), List.of(Remote.class));
        elsewhere.execute("drop table Tableless");
        tables = elsewhere.queryForList(
                "select tablename from pg_tables where schemaname = ? order by 1", String.class, schema);
        entities = SharedEntityManagerCreator.createSharedEntityManager(factory);
        remote = SharedEntityManagerCreator.createSharedEntityManager(remoteFactory);
        manager = new JpaTransactionManager(factory);
        remoteManager = new JpaTransactionManager(remoteFactory);
        context = new SpringApplicationBuilder(Application.class)
                .web(WebApplicationType.NONE)
                .initializers((GenericApplicationContext beans) -> {
                    beans.registerBean("entityManagerFactory", EntityManagerFactory.class, () -> factory);
                    beans.registerBean("transactionManager", JpaTransactionManager.class, () -> manager);
                })
                .properties(
                        "spring.data.redis.host=" + RedisServer.HOST,
                        "spring.data.redis.port=" + redis.port(),
                        StarterTestBase.NEW_REDIS,
                        "spring.data.redis.repositories.enabled=false",
                        "spring.autoconfigure.exclude=" + StarterTestBase.DATABASES)
                .run();
        accounts = context.getBean(Accounts.class);
        lock = context.getBean(RedisLock.class);
    }

    /** Leaves a row with the id 1 in each table, and a few more. */
    void reset() {
        elsewhere.execute("truncate " + String.join(", ", tables) + " restart identity");
        elsewhere.queryForList(
                "select setval(oid, 1, false) from pg_class where relkind = 'S' and relnamespace = current_schema()::regnamespace");
        elsewhere.execute("""
                insert into Branch (id) select generate_series(1, 100);
                insert into Profile (id, views) values (1, 0);
                insert into Account (id, holder, visits, balance, points, unbounded, code, touched, city, moves, daily, weekly, branch_id, profile_id)
                  values (1, 'first', 0, 0, 0, 0.40, 'a', 'epoch', 'York', 0, 0, 0, 1, 1);
                insert into Account_tags (Account_id, tags) values (1, 'old');
                insert into Account_labels (Account_id, labels) values (1, 'old');
                insert into Account_counters (Account_id, counters_KEY, counters) values (1, 'n', 0), (1, 'other', 0);
                insert into Entry (id, amount, account_id) values (1, 0, 1);
                insert into Card (credit, account_id) values (50, 1), (500, 1);
                insert into Versioned (id, version, n) values (1, 0, 0);
                insert into Dynamic (id, n, other) values (1, 0, 0);
                insert into Animal (id, meals) values (1, 0);
                insert into Dog (id, walks) values (1, 0);
                insert into Historic (id, n) values (1, 0);
                insert into Cached (id, n) values (1, 0);
                insert into Hideable (id, hidden, n) values (1, false, 0), (2, true, 0);
                insert into Document (id, body, notes) values (1, '{"n": 0}', '');
                insert into Stamped (id, n, changed) values (1, 0, 'epoch');
                insert into Stamped_more (id, other) values (1, 0);
                insert into Unversioned (id, version, n) values (1, 0, 0);
                insert into Task (id, n, story) values (1, 0, lo_from_bytea(0, 'long'));
                insert into Playlist (id) values (1);
                insert into Playlist_plays (Playlist_id, plays_ORDER, plays) values (1, 0, 0);
                insert into Playlist_places (Playlist_id, name) values (1, null);
                insert into Pair (one, two, n) values (1, 1, 0);
                insert into Remote (id, n) values (1, 0)""");
        factory.getCache().evictAll();
        statements.set(0);
    }

    /** Returns every row, but for those whose numbers and times differ from run to run. Those are counted. */
    List<String> rows() {
        return tables.stream()
                .map(table -> table
                        + elsewhere.queryForList(
                                table.matches("revinfo|.*_aud|task|stamped")
                                        ? "select count(*)::text from " + table
                                        : "select t::text from " + table + " t order by 1",
                                String.class))
                .toList();
    }

    <T> T find(Class<T> type) {
        return entities.find(type, 1L);
    }

    int number(String query) {
        return elsewhere.queryForObject(query, Integer.class);
    }

    <T> T inTransaction(Supplier<T> work) {
        return new TransactionTemplate(manager).execute(status -> work.get());
    }

    <T> T readOnly(Supplier<T> work) {
        TransactionTemplate template = new TransactionTemplate(manager);
        template.setReadOnly(true);
        return template.execute(status -> work.get());
    }

    <T> T inBothUnits(Supplier<T> work) {
        return inTransaction(() -> new TransactionTemplate(remoteManager).execute(status -> work.get()));
    }

    /** What open-in-view does around a web request. */
    <T> T inView(Supplier<T> work) {
        try (EntityManager forRequest = factory.createEntityManager()) {
            TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(forRequest));
            return work.get();
        } finally {
            TransactionSynchronizationManager.unbindResource(factory);
        }
    }

    @Override
    public void close() {
        context.close();
        pool.close();
    }

    private EntityManagerFactory unit(DataSource source, List<Class<?>> types) {
        LocalContainerEntityManagerFactoryBean bean = new LocalContainerEntityManagerFactoryBean();
        bean.setDataSource(source);
        bean.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
        bean.setManagedTypes(
                PersistenceManagedTypes.of(types.stream().map(Class::getName).toArray(String[]::new)));
        StatementInspector counter = sql -> {
            statements.incrementAndGet();
            return sql;
        };
        bean.setJpaPropertyMap(Map.of(
                "hibernate.hbm2ddl.auto",
                "create-only",
                "hibernate.session_factory.statement_inspector",
                counter,
                "hibernate.cache.use_second_level_cache",
                types.contains(Cached.class),
                "hibernate.javax.cache.missing_cache_strategy",
                "create"));
        bean.afterPropertiesSet();
        return bean.getObject();
    }
}
