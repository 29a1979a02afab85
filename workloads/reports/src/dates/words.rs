//! The words in dates: months, weekdays, zones and fillers. All are given in lower case.

/// English, German, French, Spanish, Italian, Portuguese, Dutch, the Scandinavian languages,
/// Polish, Czech and Russian, with the forms that are not simply the start of a name.
const MONTHS: [&str; 12] = [
    "january januar jänner janvier enero gennaio janeiro januari stycznia styczeń ledna leden \
     января январь",
    "february februar février fevrier febrero febbraio fevereiro februari lutego luty února únor \
     февраля февраль",
    "march märz maerz mrz mars marzo março marco maart mrt marts marca marzec března březen марта",
    "april avril abril aprile kwietnia kwiecień dubna duben апреля апрель",
    "may mai mayo maggio maio mei maj maja května květen мая май",
    "june juni juin junio giugno junho czerwca czerwiec června červen июня июнь",
    "july juli juillet julio luglio julho lipca lipiec července červenec июля июль",
    "august août aout agosto augustus augusti sierpnia sierpień srpna srpen августа",
    "september septembre septiembre setiembre settembre setembro września wrzesień září сентября \
     сентябрь",
    "october oktober octobre octubre ottobre outubro października říjen října октября октябрь",
    "november novembre noviembre novembro listopada listopadu ноября ноябрь",
    "december dezember décembre decembre diciembre dicembre dezembro desember grudnia grudzień \
     prosince prosinec декабря декабрь",
];

const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday montag dienstag \
    mittwoch donnerstag freitag samstag sonntag lundi mardi mercredi jeudi vendredi samedi dimanche \
    lunes martes miércoles jueves viernes sábado domingo lunedì martedì mercoledì giovedì venerdì \
    sabato domenica segunda terça quarta quinta sexta maandag dinsdag woensdag donderdag vrijdag \
    zaterdag zondag måndag tisdag onsdag torsdag fredag lördag söndag mandag tirsdag lørdag søndag";

const FILLERS: &str = "t st nd rd th at of the on um uhr den le er à a de del la las alle ore às \
    as feira om uur kl r o v г в º 年 月 日 년 월 일";

/// The month that a name, or a start of three letters or more, stands for.
pub fn month(word: &str) -> Option<i8> {
    let months = |fits: &dyn Fn(&str) -> bool| {
        let mut found = (1..).zip(MONTHS).filter(|(_, names)| names.split(' ').any(fits));
        found.next().filter(|_| found.next().is_none()).map(|(month, _)| month)
    };
    // Nearly every date with a name is English, and the other names are slow to go through.
    let english = (1..).zip(MONTHS).find(|(_, names)| names.starts_with(word));
    match english {
        _ if word.chars().count() < 3 => None,
        Some((month, _)) => Some(month),
        None => months(&|name| name == word).or_else(|| months(&|name| name.starts_with(word))),
    }
}

pub fn is_weekday(word: &str) -> bool {
    word.len() >= 2 && WEEKDAYS.split(' ').any(|name| name.starts_with(word))
}

pub fn is_filler(word: &str) -> bool {
    FILLERS.split(' ').any(|filler| filler == word)
}

/// Whether the word says afternoon, if it says morning or afternoon.
pub fn is_afternoon(word: &str) -> Option<bool> {
    match word {
        "am" | "vorm" | "上午" | "午前" | "오전" => Some(false),
        "pm" | "nachm" | "下午" | "午後" | "오후" => Some(true),
        _ => None,
    }
}

/// A zone's minutes east of UTC. CST is North America's, as in RFC 2822. IST is left out, since
/// India, Ireland and Israel all use it.
pub fn zone(word: &str) -> Option<i32> {
    let hours = match word {
        "z" | "ut" | "utc" | "gmt" | "wet" => 0,
        "cet" | "mez" | "met" | "bst" | "west" => 1,
        "cest" | "mesz" | "mest" | "eet" | "sast" => 2,
        "eest" | "msk" => 3,
        "hkt" | "sgt" | "awst" => 8,
        "jst" | "kst" => 9,
        "acst" => return Some(570),
        "aest" => 10,
        "acdt" => return Some(630),
        "aedt" => 11,
        "nzst" => 12,
        "nzdt" => 13,
        "brt" | "adt" => -3,
        "edt" => -4,
        "est" | "cdt" => -5,
        "cst" | "mdt" => -6,
        "mst" | "pdt" => -7,
        "pst" | "akdt" => -8,
        "akst" => -9,
        "hst" => -10,
        _ => return None,
    };
    Some(hours * 60)
}
