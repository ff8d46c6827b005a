package io.github.redislock.starter;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.github.redislock.annotation.RedisLocked;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

    private static final JavaClasses MAIN = new ClassFileImporter()
            .importUrl(RedisLocked.class.getProtectionDomain().getCodeSource().getLocation());

    @Test
    void noPackagesFormACycleAndAllUseOnlyTheCoresApi() {
        slices().matching("io.github.(**)").should().beFreeOfCycles().check(MAIN);
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.github.redislock.internal..")
                .check(MAIN);
    }
}
