package io.github.redislock.orders;

import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Modifying;
import org.springframework.data.jpa.repository.Query;

interface Items extends JpaRepository<Item, Long> {

    /** Changes no row if a later holder of the lock has written in the meantime. */
    @Modifying
    @Query("update Item set stock = :stock, fence = :token where id = :id and fence <= :token")
    int setStock(long id, int stock, long token);
}
