package io.github.redislock;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Dependencies point one way: the diagram on the development page. */
class ArchitectureTest {

    private static final String API = "io.github.redislock";
    private static final JavaClasses MAIN = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(new ImportOption.DoNotIncludeJars())
            .withImportOption(location -> !location.contains("testkit"))
            .importPackages(API);

    @Test
    void noPackagesFormACycle() {
        slices().matching("io.github.(**)").should().beFreeOfCycles().check(MAIN);
    }

    @Test
    void theClassesThatSayWhoHoldsWhatFormNoCycle() {
        slices().assignedFrom(new SliceAssignment() {
                    @Override
                    public SliceIdentifier getIdentifierOf(JavaClass type) {
                        Matcher name = Pattern.compile("\\.(Owner|Scope|Enlistment|HeldKeys?|SiblingQueue)(\\$|$)")
                                .matcher(type.getName());
                        return name.find() ? SliceIdentifier.of(name.group(1)) : SliceIdentifier.ignore();
                    }

                    @Override
                    public String getDescription() {
                        return "owners, scopes, enlistments and their keys";
                    }
                })
                .should()
                .beFreeOfCycles()
                .check(MAIN);
    }

    @Test
    void theApiUsesOnlyTheJdk() {
        classes()
                .that()
                .resideInAPackage(API)
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(API, "java..", "org.jspecify..", "lombok..")
                .check(MAIN);
    }

    @Test
    void eachLayerIsUsedOnlyFromAbove() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .layer("strategy")
                .definedBy(API + ".strategy")
                .layer("transaction")
                .definedBy("..transaction")
                .layer("engine")
                .definedBy("..internal.engine..")
                .layer("store")
                .definedBy("..internal.store")
                .layer("memory")
                .definedBy("..internal.memory")
                .layer("script")
                .definedBy("..internal.script")
                .layer("transport")
                .definedBy(
                        "..internal.transport",
                        "..transport.batch",
                        "..transport.primary",
                        "..transport.redis",
                        "..transport.topology")
                .layer("portable")
                .definedBy("..transport.portable")
                .layer("direct")
                .definedBy("..transport.direct..")
                .layer("recovery")
                .definedBy("..internal.recovery")
                .whereLayer("strategy")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("transaction")
                .mayOnlyBeAccessedByLayers("strategy")
                .whereLayer("engine")
                .mayOnlyBeAccessedByLayers("strategy", "transaction")
                .whereLayer("store")
                .mayOnlyBeAccessedByLayers("strategy", "engine", "memory", "script")
                .whereLayer("memory")
                .mayOnlyBeAccessedByLayers("strategy")
                .whereLayer("script")
                .mayOnlyBeAccessedByLayers("strategy")
                .whereLayer("transport")
                .mayOnlyBeAccessedByLayers("strategy", "script", "portable", "direct")
                .whereLayer("portable")
                .mayOnlyBeAccessedByLayers("strategy")
                .whereLayer("direct")
                .mayOnlyBeAccessedByLayers("strategy")
                .whereLayer("recovery")
                .mayOnlyBeAccessedByLayers("transport", "portable", "direct")
                .check(MAIN);
    }

    @Test
    void noPublicTypeExtendsAnInternalOne() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..internal..")
                .and()
                .areTopLevelClasses()
                .should()
                .beAssignableTo(JavaClass.Predicates.resideInAPackage(API + ".internal.."))
                .check(MAIN);
    }

    @Test
    void recipesUseOnlyThePublicApi() {
        classes()
                .that()
                .resideInAPackage("..internal.recipe")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(
                        API,
                        "..internal.recipe",
                        "java..",
                        "org.jspecify..",
                        "org.slf4j..",
                        "lombok..",
                        "com.google.errorprone..")
                .check(MAIN);
    }

    @Test
    void theEngineAndTheRecoveryKnowNothingOfRedisClientsOrSpring() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "..internal.engine..", "..internal.store", "..internal.memory", "..internal.recovery")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.springframework..", "reactor..")
                .check(MAIN);
        noClasses()
                .that()
                .resideOutsideOfPackage("..direct.lettuce")
                .and()
                .doNotHaveSimpleName("LettuceBackOff")
                .and()
                .doNotHaveSimpleName("SharedLettuceConnection")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.lettuce..")
                .check(MAIN);
        noClasses()
                .that()
                .resideOutsideOfPackage("..direct.jedis")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("redis.clients..")
                .check(MAIN);
    }
}
