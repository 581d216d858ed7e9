"""How often a small table from Excel is decoded rightly: python benchmarks/code_pages.py"""
# ruff: noqa: RUF001

import random

from rejudge._io.files.text import decode

# By language: the code page, and invented codes and judges.
LANGUAGES = {
    "French": (
        "cp1252",
        "Qualité, Livraison tardive, Problème de paiement, Très bien,"
        " Crème brûlée, Déçu, Café, Thé, Coût élevé, Sécurité, "
        "Accueil, À revoir, Fenêtre",
        "Hélène, François, Marc, Zoé, Benoît, Léa, Paul",
    ),
    "German": (
        "cp1252",
        "Größe, Qualität, Rückgabe, Verspätung, Straße, Preis, "
        "Überzeugend, Ärger, Öffnungszeiten, Lieferung",
        "Müller, Jürgen, Anna, Björn, Weiß, Tim",
    ),
    "Spanish": (
        "cp1252",
        "Señal débil, Atención, Envío, Año, Pésimo, Niño, Precio, "
        "Diseño, Sí, No, Educación, Política, Economía, Tamaño, "
        "¿Qué?, Campaña",
        "José, Muñoz, María, Ana, Iñaki, Raúl, Lucía, Pedro",
    ),
    "Portuguese": (
        "cp1252",
        "Não, Atenção, Preço, Ótimo, Razoável, Entrega, Saúde, Opinião, Sim, Informações",
        "João, Conceição, Inês, Ana, Luís, Rui",
    ),
    "Italian": (
        "cp1252",
        "Qualità, Perché, Più, Caffè, Prezzo, Città, Sì, No, "
        "Velocità, Così così, Servizio, Tiramisù",
        "Niccolò, Giulia, Marco, Nicolò, Noè, Sara",
    ),
    "Nordic": (
        "cp1252",
        "Dårlig, Kjære, Pris, Høy, Størrelse, Lav, Miljø, Været, Nöjd, Räkning",
        "Søren, Bjørn, Åse, Ola, Kari, Märta",
    ),
    "English": (
        "cp1252",
        "Don’t know, £5 off, Late – broken, “Good”, Café, Price, €10,"
        " naïve, Under £20, £20 to £50, Can’t say, Other…, 20°C, "
        "Brand™, Staff, Delivery, Quality",
        "Zoë, Ann, Bob, O’Neil, Renée, Cy, Dee, José",
    ),
    "Polish": (
        "cp1250",
        "Późna dostawa, Jakość, Błąd, Cena, Zły, Średni, Obsługa, "
        "Tak, Nie, Opóźnienie, Więcej, Żaden, Płatność",
        "Łukasz, Małgorzata, Anna, Paweł, Michał, Jan, Bożena",
    ),
    "Czech": (
        "cp1250",
        "Příliš drahé, Čeština, Špatný, Dobře, Cena, Doručení, Kvalita, Zboží",
        "Jiří, Růžena, Petr, Tomáš, Eva, Zdeněk",
    ),
    "Russian": (
        "cp1251",
        "Да, Нет, Цена, Доставка, Качество, Сервис, Плохо, Хорошо, Не знаю",
        "Иван, Ольга, Анна, Пётр, Мария",
    ),
    "Japanese": (
        "cp932",
        "配送, 価格, 品質, はい, いいえ, サービス, とても良い, 悪い, その他, ポジティブ, 普通",
        "田中, すずき, 佐藤, 山本, 高橋",
    ),
    "Greek": ("cp1253", "Ναι, Όχι, Τιμή, Ποιότητα, Παράδοση", "Γιώργος, Μαρία, Νίκος"),
    "Turkish": ("cp1254", "Hayır, Kötü, İyi, Fiyat, Değil, Müşteri, Evet", "Ayşe, Çağrı, Ali, Gül"),
    "Chinese": ("gbk", "价格, 质量, 物流, 很好, 服务, 一般, 不满意", "张三, 李四, 王五"),
    "Korean": ("cp949", "가격, 배송, 품질, 좋음, 나쁨, 서비스", "김철수, 이영희, 박민수"),
}
TABLES = 100


def table(codes, judges, draw):
    """Codings of 6 to 200 rows, or three rankings, with two to five of the codes."""
    codes = draw.sample(codes, draw.choice([2, 3, 5]))
    judges = draw.sample(judges, 3) if draw.random() < 0.6 else ["j1", "j2", "j3"]
    if draw.random() < 0.6:
        size = draw.choice([6, 30, 200])
        rows = [["document", "judge", "code"]]
        rows += [[f"d{n // 3}", judges[n % 3], draw.choice(codes)] for n in range(size)]
    else:
        ranks = [str(n + 1) for n in range(len(codes))]
        rows = [["judge", *codes], *([one, *draw.sample(ranks, len(ranks))] for one in judges)]
    separator = draw.choice(",;")
    return "".join(separator.join(row) + "\n" for row in rows)


def main():
    draw = random.Random(0)
    for language, (page, codes, judges) in LANGUAGES.items():
        right = []
        while len(right) < TABLES:
            text = table(codes.split(", "), judges.split(", "), draw)
            if not text.isascii():
                saved = text.replace("\n", "\r\n").encode(page)
                right.append(decode(saved, name="", stem="", encoding=None).data == text.encode())
        print(f"{language}: {sum(right)} of {TABLES}")


if __name__ == "__main__":
    main()
