package io.github.redislock.orders;

import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Modifying;
import org.springframework.data.jpa.repository.Query;

interface Items extends JpaRepository<Item, Long> {

    /**
     * Changes no row if a later holder of the lock has stored its token. Otherwise the database keeps other writers off
     * the row until this transaction ends, and earlier holders are refused after its commit.
     */
    @Modifying
    @Query("update Item set fence = :token where id = :id and fence <= :token")
    int storeToken(long id, long token);

    @Modifying
    @Query("update Item set stock = :stock where id = :id")
    void setStock(long id, int stock);
}
