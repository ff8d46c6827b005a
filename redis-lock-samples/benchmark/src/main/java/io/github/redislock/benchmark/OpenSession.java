package io.github.redislock.benchmark;

import io.github.redislock.RedisLock;
import io.github.redislock.persistence.HibernateFreshReads;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.stream.IntStream;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Takes locks while a Hibernate session is bound to the thread, as it is with open-in-view. For one caller at a time. */
final class OpenSession {

    private OpenSession() {}

    static Locker holding(int entities, Site site, RedisLock lock) {
        EntityManagerFactory factory = Sales.database(site);
        EntityManager session = site.own(factory.createEntityManager());
        session.getTransaction().begin();
        IntStream.range(0, entities).forEach(number -> {
            Sales.Stock stock = new Sales.Stock();
            stock.id = "" + number;
            session.persist(stock);
        });
        session.getTransaction().commit();
        lock.admin().addListener(new HibernateFreshReads());
        Locker locker = Locker.scoped(lock::mutex);
        EntityManagerHolder holder = new EntityManagerHolder(session);
        return (key, work) -> {
            TransactionSynchronizationManager.bindResource(factory, holder);
            try {
                locker.withLock(key, work);
            } finally {
                TransactionSynchronizationManager.unbindResource(factory);
            }
        };
    }
}
