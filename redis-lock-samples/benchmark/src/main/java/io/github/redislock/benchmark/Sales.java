package io.github.redislock.benchmark;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariDataSource;
import io.github.redislock.RedisLock;
import io.github.redislock.persistence.HibernateCommits;
import io.github.redislock.persistence.HibernateFreshReads;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.util.Map;
import java.util.UUID;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.support.TransactionTemplate;

/** A JPA transaction that changes one row of an in-memory database. */
final class Sales {

    @Entity(name = "Stock")
    static class Stock {
        @Id
        String id = "";

        int sold;
    }

    private final EntityManager entities;
    private final JpaTransactionManager manager;

    Sales(Site site) {
        EntityManagerFactory factory = database(site);
        this.entities = SharedEntityManagerCreator.createSharedEntityManager(factory);
        this.manager = new JpaTransactionManager(factory);
    }

    static EntityManagerFactory database(Site site) {
        HikariDataSource pool = site.own(new HikariDataSource());
        pool.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID());
        LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
        factory.setDataSource(pool);
        factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
        factory.setManagedTypes(PersistenceManagedTypes.of(Stock.class.getName()));
        factory.setJpaPropertyMap(Map.of("hibernate.hbm2ddl.auto", "create"));
        factory.afterPropertiesSet();
        return requireNonNull(factory.getObject());
    }

    /** With what the starter adds: fresh reads, and the check before the commit. */
    Locker underOurs(RedisLock lock) {
        lock.admin().addListener(new HibernateFreshReads());
        manager.addListener(HibernateCommits.listenerFor(manager));
        return under(Locker.scoped(lock::mutex));
    }

    Locker under(Locker locker) {
        TransactionTemplate transaction = new TransactionTemplate(manager);
        return (key, work) -> locker.withLock(
                key,
                () -> transaction.executeWithoutResult(status -> {
                    Stock stock = entities.find(Stock.class, key);
                    if (stock == null) {
                        stock = new Stock();
                        stock.id = key;
                        entities.persist(stock);
                    }
                    stock.sold++;
                    work.run();
                }));
    }
}
